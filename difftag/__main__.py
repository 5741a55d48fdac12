from difftag.cli import main

main()
