# Do not edit: tools/export.py writes this file from book/04_tokens.ipynb.
PAD, UNKNOWN, START, END = 0, 1, 2, 3
