"""A project's node. A folder imports only those above it in this list. `server/node.py` tells the way of a lesson.

model.py     Memory, the one value that is written, stored, ranked, mirrored, exported and shared
caller.py    Who makes a call, when, and from which checkout
store/       Every table, migration and SQL statement
memory/      Write, correct, forget
project/     The checkout: its stack and its private names
recall/      Find and rank; all text that reaches a prompt
sharing/     The privacy gate, the transfer score, the outbox and review
learning/    From prompts, failures and git
sessions/    Hook events, snapshots and handoffs
sleep/       An ordered list of steps
importers/   Files and other tools' exports
providers/   Optional models
server/      gRPC, the hook's socket, background jobs, doctor and backups
"""
