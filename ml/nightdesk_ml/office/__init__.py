"""What is learnt from one office's pages: its own head, look-alikes and rescans."""
