"""What the entries of expert routing share."""

from .products import length


def draw_tokens(draw):
    """Returns the numbers of tokens, of choices for each, of experts and of features."""
    if draw.size == "plain":
        return 3, 2, 4, 5
    if draw.size == "large":
        return 700, 4, 33, 130
    tokens = 0 if draw.chance(0.05) else length(draw, 200)
    return tokens, draw.randint(1, 4), draw.randint(4, 12), length(draw, 100)
