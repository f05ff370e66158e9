"""Qdrant's REST calls, answered by Qdrant Edge, so that one machine needs no Qdrant server.

api -> collection -> worker (a process for each shard) -> calls -> translate -> Edge
"""
