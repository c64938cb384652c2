"""Those in a conversation, under the names that their prompts gave them."""

from collections.abc import Iterable

from vaxdes.results.layouts import MESSENGER
from vaxdes.thinking.question import Participant, messenger
from vaxdes.thinking.wording import Wording


def names_of(people: Iterable[int], wording: Wording) -> dict[int, str]:
    """Each one's name. Give speakers first, in order, since that is all that shows their seats."""
    seated = list(dict.fromkeys(people))
    present = [
        messenger("doctor", 0) if person == MESSENGER else Participant(person, None, 0, 0, 0)
        for person in seated
    ]
    # The tables do not keep a messenger's role.
    return dict(zip(seated, wording.names(present), strict=True)) | {MESSENGER: "Messenger"}
