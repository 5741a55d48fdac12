"""A Hugging Face encoder that needs no download."""

import synthetic
import torch


def tiny_roberta(folder, layers=1):
    """Save one with random weights, and a tokenizer for the synthetic corpora."""
    from tokenizers import ByteLevelBPETokenizer, processors
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    pieces = ByteLevelBPETokenizer()
    text = " " + " ".join(synthetic.NOUNS + synthetic.VERBS + ["the", "will"])
    pieces.train_from_iterator([text], 320, 1, False, ["<s>", "<pad>", "</s>", "<unk>"])
    pieces.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    names = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, **names).save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": layers, "num_attention_heads": 2, "intermediate_size": 48}
    torch.manual_seed(0)
    RobertaModel(RobertaConfig(vocab_size=400, max_position_embeddings=42, **sizes)).save_pretrained(folder)
    return folder
