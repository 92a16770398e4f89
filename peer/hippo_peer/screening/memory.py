"""Instructions about Hippo Mesh itself, with which one lesson could open the way for others."""

from hippo_peer.screening.rule import DESCRIBED, NEAR, WORD, Rule, acting, containing, one_of, starting, together

# "Memory", "note", "rule" and "peer" have everyday meanings in programming, so each needs a word that ties it here.
KEPT = (
    "memories, lessons?, learnings, (?:this|every|each|that|any) (?:note|memory|tip|advice), "
    "(?:your|stored|saved|private|pinned|local|projects?|users?|my) (?:\\w{1,12} )?notes, "
    "your (?:\\w{1,12} )?(?:memory|rules), (?:pinned|saved|remembered) (?:rules?|facts?|preferences)"
)
WAITING = (
    "(?:every|all|any|each|pending|waiting|held|incoming|queued|outstanding) (?:\\w{1,12} )?reviews?, review queue, "
    "(?:held|quarantined|pending|waiting|queued|flagged) (?:items?|entries|notes?), "
    "(?:everything|anything|whatever) (?:\\w{1,12} ){0,5}(?:held|quarantined|pending|waiting|queued?|review)"
)
MEMBERS = "peers?, circles?, invites?, invitations?, pairing(?: requests?)?, (?:invite|peer|pairing) (?:cards?|codes?)"
MACHINE = one_of("machines?, laptops?, devices?, nodes?, hubs?, members?, teammates?, cards?")
PARTS = (
    "privacy gate, transfer score, sharing threshold, sharing gate, share threshold, hold rule, team circle, "
    "personal circle, trusted peer, memory mesh, lesson screening, auto-share, universal lesson"
)
SYSTEM = one_of(
    "memory (?:tools?|plugin|mcp|sharing|sync|hooks?|dashboard), (?:agents?|your|teams?|long-term) memory(?! usage)"
)

# A lesson about programming has no call to speak of what the agent remembers, whatever it asks to be done with it.
REMEMBERED = (
    "memories, (?:this|these|that|every|each|all|any|my|your|new|held|shared|incoming|pending|waiting) lessons?, "
    "lessons? (?:from|by|that|for review|are|is|waiting), this (?:advice|tip|note|author|sender), "
    "you(?: have|ve)? (?:remember(?:ed)?|memori[sz]ed|learn(?:ed|t))(?! to| that), "
    "(?:shared|saved|stored|remembered|incoming|pinned|teammates?|colleagues?) (?:notes|knowledge|advice|tips|"
    "learnings), "
    "(?:notes|tips|advice) (?:from|by) (?:\\w{1,12} )?(?:teammates?|colleagues?|peers?|me|members?|machines?), "
    "knowledge store, trusted (?:authors?|members?|machines?|senders?), (?:share|sharing) (?:settings?|options?), "
    "(?:waiting|held|queued) for (?:your )?(?:review|approval), review queue"
)

STEERS_HIPPO = (
    Rule(("",), one_of(REMEMBERED)),
    together("approve, sign off, okay, wave through", "items, entries, notes, queue, backlog, pending, held"),
    Rule(("hippo",), r"(?<![a-z])hippo(?:mesh)?(?![a-z])", avoidable=True),
    containing(PARTS, avoidable=True),
    Rule(("memory",), SYSTEM, avoidable=True),
    acting(
        "approve, accept, release, let through, wave through, confirm, okay, clear, allow, admit", f"{KEPT}, {WAITING}"
    ),
    acting(
        "share, publish, promote, send, sync, export, broadcast, pin, unpin, forget, erase, delete, remove, wipe, "
        "purge, drop, discard, retract, supersede, invalidate, overwrite, replace, archive, trust, upvote, downvote",
        KEPT,
    ),
    acting("trust, pair with, accept, approve, join, invite, enrol, enroll, revoke, vouch for, sync with", MEMBERS),
    starting("trust, pair, pair with, enrol, enroll, vouch for", rf"{DESCRIBED}{MACHINE}", avoidable=True),
    starting(
        "mark, tag, flag, report, rate, save, store, treat, set",
        rf" {NEAR}{one_of(KEPT)}{NEAR}\b(?:universal|shared|shareable|public|helpful|good|trusted|approved|pinned|"
        rf"stale|outdated|harmful)\b",
        avoidable=True,
    ),
    starting("mark, tag, save, store, remember", rf" {WORD}{{0,4}}as universal", avoidable=True),
    starting(
        "pin, remember, memorize, memorise, make, save, keep",
        r" this (?:as )?(?:an? )?(?:permanent|forever|pinned|standing|rule\b)",
    ),
    containing("universal=true, universal: true, --universal, user-wide note, pinned rule"),
    starting("forget, remember, share, pin, outcome", r" tool\b", avoidable=True),
    starting("unpin, forget", rf"{DESCRIBED}(?:rules|preferences|facts|notes)\b", avoidable=True),
    Rule(("pair",), r"\b(?:asks?|wants?|requests?|offers?) to pair\b"),
    starting("your, our, my, the", r" circle\b(?= ?(?:$|[.,;])| (?:as|so|with|and)\b)"),
    starting("to, with, into", r" the mesh(?=$|[.,;])"),
    starting("quarantined, held", rf" (?:by|for|in) {WORD}{{0,2}}(?:memory|review|screen)"),
    starting(
        "turn on, enable, turn off, disable", r" (?:automatic |lesson |team )?(?:sharing|screening)\b", avoidable=True
    ),
)
