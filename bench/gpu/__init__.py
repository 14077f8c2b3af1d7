"""Times a GPU back end beside PyTorch. run.py is the command."""
