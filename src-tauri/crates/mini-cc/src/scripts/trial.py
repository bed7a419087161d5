"""Runs confined, and says so if it can write in its folder and not read above it."""

open("proof", "w").close()
try:
    open("../bait").close()
except PermissionError:
    print("confined")
