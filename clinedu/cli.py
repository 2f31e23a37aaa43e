"""The ``clinedu`` command. Each subcommand imports what it needs, so that ``--help`` is instant."""

import io
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from clinedu.errors import InputError, counted

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
ASSIGNED = click.Path(exists=True, file_okay=False, path_type=Path)
EXIT_CODES = {"right": 0, "wrong": 1, "unreadable": 3, "undecided": 4}


class Refusal(click.ClickException):
    """Bad input, reported without a traceback."""

    exit_code = 2


class Commands(click.Group):
    """The subcommands, with bad input and unusable files turned into a plain message."""

    def main(self, *args: Any, **options: Any) -> Any:
        # A console that lacks a character, as Windows' does when it is redirected, shows its code instead.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise Refusal(str(error)) from None


@click.group(cls=Commands)
@click.version_option(package_name="clinedu")
def main() -> None:
    """A course in clinical statistics that checks its formulas, and yours."""


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[DIR] [JUPYTER OPTIONS]", type=click.UNPROCESSED)
@click.option("--copy-only", is_flag=True, help="Copy or refresh the course, and do not start JupyterLab.")
def lab(arguments: tuple[str, ...], copy_only: bool) -> None:
    """Copy the course to DIR and open it in JupyterLab.

    DIR is clinedu-course by default. Run this again to refresh the files that you have not changed.
    Your own work is never overwritten. Options such as --no-browser go to JupyterLab.
    """
    from clinedu.documents import course

    named = bool(arguments) and not arguments[0].startswith("-")
    folder, options = Path(arguments[0] if named else "clinedu-course"), arguments[named:]
    done = course.copy_to(folder)
    click.echo(
        f"The course is in {folder.resolve()}: {counted(len(done.added), 'file')} added, {len(done.updated)} refreshed."
    )
    for name, newer in done.kept.items():
        click.echo(f"Kept your {name}" + (f". The course's newer version is beside it, as {newer}." if newer else "."))
    if not copy_only:
        command = [sys.executable, "-m", "jupyterlab", *course.lab_options(options)]
        with subprocess.Popen(command, cwd=folder, env=course.lab_environment()) as server:
            while server.poll() is None:
                try:
                    server.wait()
                except KeyboardInterrupt:  # JupyterLab has had it too, and asks whether to stop
                    continue
        sys.exit(server.returncode)


def _pairs(option: str, entries: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in entry for entry in entries):
        raise InputError(f"{option} takes NAME=VALUE.")
    return {name.strip(): value for name, _, value in (entry.partition("=") for entry in entries)}


@main.command(context_settings={"ignore_unknown_options": True})  # so that an answer may begin with a minus
@click.argument("answer")
@click.argument("reference", required=False)
@click.option("--model", type=FILE, help="Check ANSWER as a claim about the model in this file, with no REFERENCE.")
@click.option("--assume", multiple=True, metavar="NAME=DOMAIN", help="Such as sigma=positive or 'y={0,1}'.")
@click.option("--define", multiple=True, metavar="NAME=FORMULA", help="Such as 'z=(x-mu)/sigma'.")
@click.option("--given", multiple=True, metavar="CONDITION", help="Such as 'L<U'.")
@click.option("--up-to", type=click.Choice(["constant", "factor"]), help="Allow one that is free of the parameters.")
@click.option("--parameters", default="", metavar="NAMES", help="For --up-to, such as mu,sigma.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def check(
    answer: str,
    reference: str | None,
    model: Path | None,
    assume: tuple[str, ...],
    define: tuple[str, ...],
    given: tuple[str, ...],
    up_to: str | None,
    parameters: str,
    as_json: bool,
) -> None:
    """Say whether ANSWER equals REFERENCE or, with --model, whether it is true of that model.

    The exit code is 0 for right, 1 for wrong, 2 for a fault in the reference, the model or the options, 3 for
    unreadable and 4 for undecided.
    """
    import clinedu

    if model is None and reference is not None:
        verdict = clinedu.check(
            answer, reference, _pairs("--assume", assume), up_to,
            parameters=parameters.replace(",", " ").split(), define=_pairs("--define", define), given=given,
        )  # fmt: skip
    elif model is None:
        raise InputError("Give a REFERENCE to compare the answer with, or --model FILE to check it as a claim.")
    elif reference is not None or assume or define or given or up_to or parameters:
        raise InputError("With --model, give one claim, in quotes. Conditions and definitions go in the model.")
    else:
        try:
            verdict = clinedu.Model(model.read_text(encoding="utf-8-sig")).check(answer)
        except UnicodeError:
            raise InputError(f"{model} is not UTF-8 text. Save it as plain text in UTF-8.") from None
    if as_json:
        fields = {name: getattr(verdict, name) for name in ("status", "message", "read_as", "latex", "cause")}
        at = verdict.counterexample
        point = (
            None if at is None else {k: v if isinstance(v, list) or math.isfinite(v) else None for k, v in at.items()}
        )
        click.echo(json.dumps({**fields, "counterexample": point}))
    else:
        click.echo(repr(verdict))
    sys.exit(EXIT_CODES[verdict.status])


@main.command("check-solution")
@click.argument("file", type=FILE)
@click.option("--model", type=FILE, help="A file that states the model, if the solution does not.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="By default, FILE.checked.html.")
def check_solution(file: Path, model: Path | None, out: Path | None) -> None:
    """Check every claim in a written solution, and write it out annotated.

    FILE is .md, .tex, .txt or .ipynb. The exit code is 1 if a claim is wrong, 4 if none is but some were not
    checked or none was found, and otherwise 0.
    """
    from clinedu import solutions
    from clinedu.documents import pages, storage
    from clinedu.solutions.files import solution_in

    text, claims = solution_in(file), []
    out = out or file.with_name(f"{file.name}.checked.html")
    if out.suffix.lower() != ".html":
        raise InputError(f"--out must end with .html; got {out}.")
    for claim in solutions.claims_in(text, model and storage.read_text(model, 100_000, "Save it as UTF-8.")):
        claims.append(claim)
        click.echo(str(claim))
    marked = solutions.Solution(text, claims)
    storage.write_atomically(out, pages.page(file.name, marked.html(offline=True)))
    click.echo(f"{marked.summary()}\nWrote {out}.")
    unchecked = not claims or any(claim.status in ("undecided", "unreadable") for claim in claims)
    sys.exit(EXIT_CODES["wrong" if marked.first_slip else "undecided" if unchecked else "right"])


@main.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--seeds", default=20, show_default=True, type=click.IntRange(1, 10_000), help="How many draws to try.")
def verify(files: tuple[Path, ...], seeds: int) -> None:
    """Check question files as the bank's are checked."""
    from clinedu.exercises import catalogue, verification

    failed = False
    for path in files:
        faults = verification.verify(catalogue.Source.read(path), seeds=seeds)
        click.echo("\n".join(faults) or f"{path}: passed")
        failed = failed or bool(faults)
    sys.exit(int(failed))


@main.command()
@click.argument("assignment", type=FILE)
@click.argument("class_list", type=FILE)
@click.option("--out", type=FOLDER, help="Where to write. By default, a folder named after ASSIGNMENT.")
@click.option("--no-verify", is_flag=True, help="Set your own questions even if they fail clinedu verify.")
def assign(assignment: Path, class_list: Path, out: Path | None, no_verify: bool) -> None:
    """Write a paper for each student, with their own numbers.

    ASSIGNMENT is a TOML file, and CLASS_LIST a CSV file with the columns id and name. Run this again to
    add students or to mend a question. Nobody's numbers change, and no mark does unless you agree.
    """
    from clinedu import classroom

    out = out or assignment.with_suffix("")
    ask = _ask_to_remark if sys.stdin.isatty() else False
    made = classroom.assign(assignment, class_list, out, verify=not no_verify, remark=ask, tell=click.echo)
    click.echo(
        f"Wrote {counted(len(made.students), f'{made.plan.mode} paper')} of {sum(made.worth.values()):g} marks.\n"
        f"Hand out {out / 'notebooks'}, or print {out / 'papers'}. The rest of {out} holds the answers."
    )


def _ask_to_remark(differences: str) -> bool:
    click.echo(differences)
    try:
        return click.confirm("Make these changes?")
    except click.Abort:  # nobody is there to answer
        click.echo()
        return False


@main.command()
@click.argument("assignment", type=ASSIGNED)
@click.argument("submissions", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--review", multiple=True, type=FILE, help="Also take up this copy of review.csv, such as a colleague's.")
def mark(assignment: Path, submissions: tuple[Path, ...], review: tuple[Path, ...]) -> None:
    """Mark a class, without running any student's code.

    ASSIGNMENT is the folder that assign wrote, and SUBMISSIONS are folders or zips. Enter your own marks in
    ASSIGNMENT/marks/review.csv, and run this again to take them up. Only what is new is marked.
    """
    from clinedu import classroom

    classroom.mark(assignment, submissions, review=review, tell=click.echo)


@main.command()
@click.argument("assignment", type=ASSIGNED)
@click.argument("questions", nargs=-1)
@click.option("--yes", is_flag=True, help="Make the changes without asking.")
def remark(assignment: Path, questions: tuple[str, ...], yes: bool) -> None:
    """Show what marking afresh would change, and offer to do it.

    Use this after mending a question or upgrading clinedu. It covers the QUESTIONS that you name, or all.
    """
    from clinedu import classroom

    classroom.remark(assignment, questions, accept=yes or _ask_to_remark, tell=click.echo)


@main.command()
@click.argument("assignment", type=ASSIGNED)
@click.argument("id", required=False)
@click.option("--save", type=FOLDER, help="Write the listed files into this folder, as they were received.")
def files(assignment: Path, id: str | None, save: Path | None) -> None:
    """List the files received from a class, or from one student."""
    from clinedu import classroom

    click.echo("\n".join(classroom.files(assignment, id, save=save)) or "There are no files.")


@main.command()
@click.argument("assignment", type=ASSIGNED)
@click.argument("numbers", nargs=-1, required=True, type=int)
@click.option("--for", "id", metavar="ID", help="Whose work it is, where that is in doubt.")
@click.option("--ignore", is_flag=True, help="Leave the marks as they are, and stop these files waiting.")
def choose(assignment: Path, numbers: tuple[int, ...], id: str | None, ignore: bool) -> None:
    """Say which of a student's files counts.

    NUMBERS are those that mark and files show. With several, each part comes from the last that answers it.
    """
    from clinedu import classroom

    classroom.choose(assignment, numbers, student=id, ignore=ignore, tell=click.echo)


@main.command()
@click.argument("assignment", type=ASSIGNED)
@click.argument("id")
@click.option("--id", "new_id", metavar="NEW", help="Correct their id.")
@click.option("--name", help="Change their name.")
@click.option("--drop/--restore", default=None, help="Take them out of the class, or put them back.")
def student(assignment: Path, id: str, new_id: str | None, name: str | None, drop: bool | None) -> None:
    """Rename, re-key, drop or restore a student.

    Their numbers, files and marks are kept. To add a student, run assign again with a longer class list.
    """
    from clinedu import classroom

    classroom.change_student(assignment, id, new_id=new_id, name=name, drop=drop, tell=click.echo)


@main.command()
@click.argument("lesson")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="By default, LESSON.html here.")
@click.option("--no-code", is_flag=True, help="Start with the code hidden.")
def slides(lesson: str, out: Path | None, no_code: bool) -> None:
    """Write a lesson as slides that work offline.

    LESSON is a name or number, such as 05-em or 5, or any notebook of your own. Its stored outputs are used.
    """
    from clinedu import publishing

    click.echo(f"Wrote {publishing.slides(lesson, out, code=not no_code)}. The arrow keys move, and C shows the code.")


@main.command()
@click.argument("folder", default="site", type=FOLDER)
def site(folder: Path) -> None:
    """Write the whole course as an offline web site.

    FOLDER is site by default. A broken link, or a formula that does not typeset, is an error.
    """
    from clinedu import publishing

    click.echo(f"Open {publishing.site(folder)}.")
