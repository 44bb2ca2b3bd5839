"""The help centre and its search. Both engines use them."""
