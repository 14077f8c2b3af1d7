"""Prints the model's perplexity on a text."""

from pathlib import Path

import numpy as np

import model

SINGLY = 32  # the last tokens go in one at a time, as generation has kernels of its own


def main() -> None:
    parser = model.argument_parser(__doc__)
    parser.add_argument("text", type=Path)
    options = parser.parse_args()
    llama = model.load(options, all_logits=True)
    tokens = llama.tokenize(options.text.read_bytes())
    if not SINGLY < len(tokens) <= model.CONTEXT:
        parser.error(f"the text has {len(tokens)} tokens, not {SINGLY + 1} to {model.CONTEXT}")
    llama.eval(tokens[:-SINGLY])
    for token in tokens[-SINGLY:-1]:
        llama.eval([token])
    predictions = zip(llama.scores, tokens[1:], strict=False)
    losses = [-llama.logits_to_logprobs(logits)[actual] for logits, actual in predictions]
    print(f"{np.exp(np.mean(losses)):.4f}")


if __name__ == "__main__":
    main()
