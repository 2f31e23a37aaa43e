"""The page on which sheets and exams are worked. Python decides and draws everything; page.js only relays."""
