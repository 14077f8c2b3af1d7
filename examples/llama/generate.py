"""Answers a prompt, choosing the likeliest token each time."""

from collections.abc import Iterator

import model


def main() -> None:
    parser = model.argument_parser(__doc__)
    parser.add_argument("prompt", nargs="?", default="Why does a climber need a rope?")
    parser.add_argument("--tokens", type=int, default=64, help="at most this many (default: 64)")
    options = parser.parse_args()
    chunks = model.load(options).create_chat_completion(
        [{"role": "user", "content": options.prompt}],
        max_tokens=options.tokens,
        temperature=0,
        stream=True,
    )
    assert isinstance(chunks, Iterator)
    for chunk in chunks:
        print(chunk["choices"][0]["delta"].get("content", ""), end="", flush=True)
    print()


if __name__ == "__main__":
    main()
