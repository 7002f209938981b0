import pytest
import torch

from aiayn.exercises import NO_AUTOGRAD, NO_LOOP, Case, Exercise, without

EXERCISE = Exercise(Case(torch.ones(2), expect=torch.full((2,), 2.0), about="ones"))


def not_attempted(x):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("attempt", "verdict"),
    [
        (not_attempted, "Not attempted"),
        (lambda x: x.mul_(3), "is 3, but should be 2"),
        (lambda x: x * torch.nan, "is nan"),
        (lambda x: x[None] * 2, "the shape is (1, 2)"),
        (lambda x: None, "got NoneType"),
        (lambda x: x[5], "raised IndexError"),
        (lambda x: x * 2, "Correct"),
    ],
)
def test_a_check_says_what_is_wrong_and_never_raises(capsys, attempt, verdict):
    EXERCISE.check(attempt)
    assert verdict in capsys.readouterr().out


def test_cases_that_accept_a_mistake_fail_the_book():
    with pytest.raises(AssertionError, match="accept a wrong answer"):
        EXERCISE.verify(lambda x: x * 2, rejects=lambda x: x + 1)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [(7.5, 9.0), (750, 9), ("75", "9"), ((8, 75), (8, 9)), ([1] * 75, [1] * 9)],
)
def test_a_wrong_pencil_answer_is_not_told_the_right_one(capsys, right, wrong):
    Exercise(Case(expect=right, about="the answer")).check(lambda: wrong)
    verdict = capsys.readouterr().out
    assert "9" in verdict and "not right" in verdict and "7" not in verdict


def by_autograd(x):
    (x.requires_grad_() ** 2).sum().backward()
    return x.grad


def backward(x):
    return 2 * x


@pytest.mark.parametrize(
    ("rule", "breaks_it"),
    [
        (NO_AUTOGRAD, by_autograd),
        (NO_LOOP, lambda x: torch.stack([2 * number for number in x])),
        (without("do without add", "add"), lambda x: x.add(x)),
    ],
)
def test_a_right_answer_must_also_keep_the_rule(rule, breaks_it):
    exercise = Exercise(*EXERCISE.cases, rule=rule)
    assert exercise.first_problem(breaks_it).endswith(f"you must {rule.demand}")
    assert not exercise.first_problem(backward)
