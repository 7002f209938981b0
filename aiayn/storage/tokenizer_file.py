"""A SentencePiece vocabulary that came with a published model."""

from collections.abc import Iterable

from aiayn.data.tokenizer import Tokenizer
from aiayn.special_ids import END


class PublishedTokenizer(Tokenizer):
    """A tokenizer with special ids of its own, which may alter or lose characters."""

    def encode(self, text: str) -> list[int]:
        return self._processor.encode(text)

    def decode(self, ids: Iterable[int]) -> str:
        return super().decode(ids).strip()


def end_id(tokenizer: Tokenizer) -> int:
    """Return the id that a vocabulary keeps for the end token."""
    return tokenizer._processor.eos_id()


def open_tokenizer(model_file: bytes) -> Tokenizer:
    """Return the tokenizer of a SentencePiece file, whoever made it."""
    ours = Tokenizer(model_file)
    return ours if end_id(ours) == END else PublishedTokenizer(model_file)


def with_spare_pieces(model_file: bytes, vocab_size: int) -> bytes:
    """Lengthen a vocabulary to `vocab_size`, with pieces that stand for no text."""

    def first_field(content: bytes) -> bytes:
        return bytes([0x0A, len(content)]) + content

    is_control = bytes([0x18, 3])  # a piece's field 3 is its type
    spare = range(Tokenizer(model_file).vocab_size, vocab_size)
    pieces = (first_field(f"<spare_{n}>".encode()) + is_control for n in spare)
    return model_file + b"".join(map(first_field, pieces))
