CREATE TABLE users (id int, region text);
CREATE TABLE orders (id int, user_id int, amount int, ts timestamp);
INSERT INTO users VALUES (1, 'north'), (2, 'south');
INSERT INTO orders VALUES (1, 1, 10, now()), (2, 2, 20, now()), (2, 2, 25, now() - interval '1 day');
CREATE TABLE latest (id int, amount int);
CREATE TABLE copied (id int, amount int);
CREATE TABLE regional (region text, total int);
CREATE TABLE staged (id int, doubled int);
