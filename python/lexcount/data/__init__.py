"""What is counted and read: tables of counts, texts in order, and the corpus that laws see."""
