"""The engines that drive the loop: local and claude."""
