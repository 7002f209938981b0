# Do not edit: tools/export.py writes this file from book/07_learning_to_align.ipynb.
"""The gated recurrent unit, and the loop that runs it along a sentence (chapter 7)."""

import torch
from torch import Tensor, nn

from aiayn.layers.linear import Linear


class GRUCell(nn.Module):
    """Turn x (..., d_in) and a state (..., hidden_size) into the next state."""

    def __init__(self, d_in: int, hidden_size: int) -> None:
        super().__init__()
        self.from_input = Linear(d_in, 3 * hidden_size)
        self.from_state = Linear(hidden_size, 3 * hidden_size)

    def forward(self, x: Tensor, state: Tensor) -> Tensor:
        x_reset, x_update, x_candidate = self.from_input(x).chunk(3, -1)
        h_reset, h_update, h_candidate = self.from_state(state).chunk(3, -1)
        reset = torch.sigmoid(x_reset + h_reset)
        update = torch.sigmoid(x_update + h_update)
        candidate = torch.tanh(x_candidate + reset * h_candidate)
        return update * state + (1 - update) * candidate


def scan(cell: GRUCell, x: Tensor, real: Tensor) -> Tensor:
    """Return the hidden state after each word of x: (batch, length, hidden_size)."""
    state, states = x.new_zeros(len(x), cell.from_state.weight.shape[1]), []
    for word, is_real in zip(x.unbind(1), real.unbind(1)):
        state = torch.where(is_real[:, None], cell(word, state), state)
        states.append(state)
    return torch.stack(states, 1)
