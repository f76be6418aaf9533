"""Compiled ruin-and-recreate on a piece of a plan, for windows, shifts and mixed fleets.

The loop for plain problems keeps linked lists, in which an insertion is priced from two arcs. Here
its price depends on the whole route and on the vehicle, so routes are arrays, measured anew.
"""
