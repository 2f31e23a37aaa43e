import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Root, Written
from clinedu.raters.formulas import C, n

VERSION = 1
a, a_1, a_2, Q = sp.symbols("a a_1 a_2 Q", positive=True)
PREVALENCE = np.array([0.1, 0.2, 0.3, 0.4])
POINT = {"a": 0.6, "a_1": 0.6, "a_2": 0.35, "C": 4, "n": 50, "Q": 31.5}


def table(knows):
    return knows * np.eye(4) + (1 - knows) * np.full((4, 4), 0.25)


def agree(first, second):
    return np.trace(table(first).T @ np.diag(PREVALENCE) @ table(second))


def maximiser():
    return optimize.minimize_scalar(lambda x: -np.log(table(x)[0, :2]) @ [31.5, 18.5], bounds=(0, 1)).x


def draw(rng):
    return {"first": rng.integers(60, 67), "second": rng.integers(52, 58), "third": rng.integers(46, 51)}


def question(first, second, third):
    shares = np.array([first, second, third]) / 100
    excess = (4 * shares - 1) / 3

    def matched():
        return optimize.fsolve(lambda x: [agree(x[0], x[1]), agree(x[0], x[2]), agree(x[1], x[2])] - shares, [0.6] * 3)[
            0
        ]

    return Question(
        title="Pathologists who know or guess",
        level="exam",
        lesson="09-latent-classes",
        statement=r"""
        Each of $n$ tumours is of one of $C \ge 2$ types, with unknown prevalences $p_1, \dots, p_C$. Several pathologists
        classify every tumour, and there is no gold standard. With probability $a_k$, pathologist $k$ recognises the type and
        reports it. Otherwise she reports one of the $C$ types uniformly at random. Pathologists act independently given the
        type, and tumours are independent. Where only one pathologist is in question, write $a$ for $a_k$.
        """,
        assume=dict.fromkeys(["a", "a_1", "a_2"], "probability"),
        given=["Q < n", "C >= 2", "Q > n/C"],
        parts=[
            Formula(
                "right",
                "Find the probability that a pathologist reports the true type.",
                answer=a + (1 - a) / C,
                marks=2,
                aliases={"a_k": "a"},
                hints=["There are two ways to be right."],
                mistakes=[Mistake(a, "A guess can be right too.", marks=1)],
                solution="She is right if she recognises it (one mark), or fails to and guesses luckily (one mark).",
                verify=Independent(lambda: np.trace(table(0.6)) / 4, POINT),
            ),
            Formula(
                "weight",
                r"""
                The log posterior probability of type $d$ can be written as $\log p_d$, plus a weight $w_k$ for each
                pathologist who reported $d$, plus a term that is the same for every $d$. Find the weight, in terms of $a$ and $C$.
                """,
                answer=sp.log(1 + C * a / (1 - a)),
                marks=3,
                names=["w", "w_k"],
                aliases={"a_k": "a"},
                hints=["Her factor in the likelihood takes one value if she reported $d$, and another if not."],
                mistakes=[
                    Mistake(
                        sp.log(a + (1 - a) / C),
                        "A pathologist who did not report $d$ also contributes a factor.",
                        marks=1,
                    ),
                    Mistake(
                        sp.log((1 + (C - 1) * a) / ((C - 1) * (1 - a))),
                        "Compare with *one* wrong report, not with all.",
                        marks=1,
                    ),
                ],
                follow=lambda right: sp.log(right * (C - 1) / (1 - right)),
                solution=r"""
                The posterior is proportional to $p_d \prod_k P(\text{report}_k \mid d)$ (one mark). A factor is
                $a + (1 - a)/C$ if she reported $d$, and $(1 - a)/C$ otherwise (one mark). Take $(1 - a)/C$ out of every factor,
                since it is free of $d$, and the log of what remains is the weight (one mark).
                """,
                verify=Independent(lambda: np.log(table(0.6)[0, 0] / table(0.6)[1, 0]), POINT),
            ),
            Formula(
                "update",
                r"""
                Treat the types, and nothing else, as the missing data. After an E-step, $Q$ is the sum over tumours of the
                posterior probability of the type that this pathologist reported. Given that $Q > n/C$, find the M-step's new $a$.
                """,
                answer=(C * Q / n - 1) / (C - 1),
                marks=4,
                names=["a", "a_k"],
                hints=[
                    "$Q$ is her expected number of right reports.",
                    "Maximise over the probability in (right) first.",
                ],
                mistakes=[
                    Mistake(Q / n, "That is her new chance of being right, which includes lucky guesses.", marks=3)
                ],
                follow=lambda right: Root(right - Q / n, a),
                solution=r"""
                Write $\pi = a + (1 - a)/C$, so that each wrong type has probability $(1 - \pi)/(C - 1)$ (one mark). Her terms in
                the expected log-likelihood are $Q\log\pi + (n - Q)\log(1 - \pi)$ and a constant (one mark). They are concave,
                with their maximum at $\pi = Q/n$ (one mark). Solve for $a$, which is positive because $Q > n/C$ (one mark).
                """,
                verify=Independent(maximiser, POINT, rtol=1e-4),
            ),
            Formula(
                "agreement",
                "Find the probability that pathologists 1 and 2 report the same type.",
                answer=a_1 * a_2 + (1 - a_1 * a_2) / C,
                marks=3,
                hints=["Either both recognise the tumour, or at least one guesses."],
                mistakes=[
                    Mistake((a_1 + (1 - a_1) / C) * (a_2 + (1 - a_2) / C), "They can also agree on a wrong type."),
                    Mistake(
                        a_1 * a_2 + (1 - a_1) * (1 - a_2) / C, "One may recognise it while the other guesses.", marks=1
                    ),
                ],
                solution="""
                If both recognise it they agree (one mark). Otherwise one report is uniform and independent of the other, so they
                agree with probability $1/C$ (one mark). Add the cases; the prevalences do not appear (one mark).
                """,
                verify=Independent(lambda: agree(0.6, 0.35), POINT),
            ),
            Number(
                "moments",
                f"""
                With four types, pathologists 1 and 2 agree on {first}% of tumours, 1 and 3 on {second}%, and 2 and 3 on
                {third}%. Estimate $a_1$ by matching these to their expectations.
                """,
                answer=np.sqrt(excess[0] * excess[1] / excess[2]),
                marks=3,
                hints=["Each agreement gives you a product $a_j a_k$."],
                mistakes=[
                    Mistake(
                        np.sqrt(shares[0] * shares[1] / shares[2]), "First remove the agreement due to chance.", marks=1
                    )
                ],
                solution=rf"""
                An agreement $A$ gives $a_j a_k = (4A - 1)/3$ (one mark), here {excess[0]:.4f}, {excess[1]:.4f} and
                {excess[2]:.4f} (one mark). Then $a_1^2 = (a_1 a_2)(a_1 a_3)/(a_2 a_3)$ (one mark).
                """,
                verify=Independent(matched),
            ),
            Written(
                "ascent",
                """
                Prove that an iteration of EM cannot lower the log-likelihood. Then say how the estimates in (moments) would be
                affected if pathologists 1 and 2, but not 3, tended to make the same wrong guesses.
                """,
                checklist=[
                    r"Writes $\ell(\psi) = \sum_i \log \sum_d q_{id}\, P_\psi(d, y_i)/q_{id}$, with $q$ the present posterior.",
                    "Uses Jensen's inequality to bound it below by the expected complete log-likelihood plus a constant.",
                    "Shows that the bound is an equality at the present parameters.",
                    "Concludes, since the M-step cannot lower the bound.",
                    "Says that $a_1$ and $a_2$ are overestimated and $a_3$ underestimated, with a reason.",
                ],
                hints=["Multiply and divide by the posterior inside the sum over types.", "The logarithm is concave."],
                solution=r"""
                Let $\psi$ hold the parameters, and $q_{id}$ be the posterior at their present value $\psi_0$. Then
                $\ell(\psi) = \sum_i \log \sum_d q_{id}\, P_\psi(d, y_i)/q_{id}$ (one mark). By Jensen's inequality this is at least
                $B(\psi) = \sum_i \sum_d q_{id} \log\{P_\psi(d, y_i)/q_{id}\}$ (one mark). At $\psi_0$ the ratio is
                $P_{\psi_0}(y_i)$ for every $d$, so $B(\psi_0) = \ell(\psi_0)$ (one mark). The M-step maximises $B$, so
                $\ell(\psi_1) \ge B(\psi_1) \ge B(\psi_0) = \ell(\psi_0)$ (one mark).

                Shared guesses inflate the estimate of $a_1 a_2$ alone. It is in the numerator for $a_1$ and $a_2$, which rise,
                and in the denominator for $a_3$, which falls (one mark).
                """,
            ),
        ],
    )
