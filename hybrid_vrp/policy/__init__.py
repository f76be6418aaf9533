"""The POMO policy: its inputs, its network, its rollouts and its file."""
