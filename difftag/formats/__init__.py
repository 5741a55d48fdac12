"""The file formats. A reader cuts a file into chunks of whole sentences, and parses each into a block."""
