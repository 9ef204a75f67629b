-- Runs and a lesson in format 1, as the shop's own. Every later build must open them. Never edit this.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, checkout TEXT NOT NULL);
INSERT INTO runs VALUES(1,'run-b8be57cafd','index.db');
INSERT INTO runs VALUES(2,'run-51c5413cca','index.db');
INSERT INTO runs VALUES(3,'run-3824c27470','index.db');
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id),
    time INTEGER NOT NULL,
    event TEXT NOT NULL
);
INSERT INTO events VALUES(1,'run-b8be57cafd',1798234891971,'{"type":"started","workflow":{"name":"Rename tax_for to levy_for, then document it","nodes":[{"id":"1","kind":"task","prompt":"Rename tax_for to levy_for","dependsOn":[],"retry":{"count":2},"writes":["shop/cart.py","shop/tax.py"],"metadata":{"goal":"Rename tax_for to levy_for","kind":"rename","part":"","reads":[],"verify":["python3 -m pytest tests/test_checkout.py"],"tier":"economy","targets":["shop/tax.py#tax_for","shop/tax.py#levy_for"],"name":"tax_for","sites":{"shop/cart.py":[[1,1054267740],[13,2845328638]],"shop/tax.py":[[4,1516688593]]},"isCustom":false}},{"id":"2","kind":"task","prompt":"document it\nIt builds on this, which is done by then: Rename tax_for to levy_for","dependsOn":["1"],"retry":{"count":2},"writes":["shop/tax.py"],"metadata":{"goal":"document it","kind":"document","part":"","reads":[],"verify":[],"tier":"economy","targets":["shop/tax.py#tax_for","shop/tax.py#levy_for","shop/tax.py#tax_for"],"name":"","sites":{},"isCustom":false}}],"metadata":{"verify":false,"executor":null}}}');
INSERT INTO events VALUES(2,'run-b8be57cafd',1798234892064,'{"type":"claimed","node":"1","lease":{"token":"lease-d2ebd9d989f8","agent":"agent","expires":1798234893064}}');
INSERT INTO events VALUES(3,'run-b8be57cafd',1798234893394,'{"type":"released","node":"1","token":"lease-d2ebd9d989f8"}');
INSERT INTO events VALUES(4,'run-b8be57cafd',1798234893394,'{"type":"claimed","node":"1","lease":{"token":"lease-280bc1185c84","agent":"agent","expires":1798236693394}}');
INSERT INTO events VALUES(5,'run-b8be57cafd',1798234893514,'{"type":"renewed","node":"1","token":"lease-280bc1185c84","expires":1798235553514}');
INSERT INTO events VALUES(6,'run-b8be57cafd',1798234893518,'{"type":"failed","node":"1","token":"lease-280bc1185c84","errors":["ran out of time"]}');
INSERT INTO events VALUES(7,'run-b8be57cafd',1798234893540,'{"type":"edited","edits":[{"edit":"add","node":{"id":"3","kind":"task","prompt":"Fix refund","dependsOn":[],"retry":{"count":2},"writes":["shop/checkout.py","tests/test_checkout.py"],"metadata":{"goal":"Fix refund","kind":"fix","part":"","reads":[],"verify":["python3 -m pytest tests/test_checkout.py"],"tier":"smart","targets":[],"name":"","sites":{},"isCustom":true}}}]}');
INSERT INTO events VALUES(8,'run-b8be57cafd',1798234893560,'{"type":"edited","edits":[{"edit":"replace","node":{"id":"3","kind":"task","prompt":"Fix refund for cards","dependsOn":[],"retry":{"count":2},"writes":["shop/checkout.py","tests/test_checkout.py"],"metadata":{"goal":"Fix refund","kind":"fix","part":"","reads":[],"verify":["python3 -m pytest tests/test_checkout.py"],"tier":"smart","targets":[],"name":"","sites":{},"isCustom":true}}},{"edit":"reset","node":"3"}]}');
INSERT INTO events VALUES(9,'run-b8be57cafd',1798234893572,'{"type":"edited","edits":[{"edit":"skip","node":"2","reason":"on request"}]}');
INSERT INTO events VALUES(10,'run-51c5413cca',1798234893598,'{"type":"started","workflow":{"name":"Refactor checkout","nodes":[{"id":"1","kind":"task","prompt":"Refactor checkout","dependsOn":[],"retry":{"count":2},"writes":["shop/checkout.py"],"metadata":{"goal":"Refactor checkout","kind":"refactor","part":"","reads":[],"verify":["python3 -m pytest tests/test_checkout.py"],"tier":"smart","targets":[],"name":"","sites":{},"isCustom":false}}],"metadata":{"verify":false,"executor":{"command":"true","jobs":3,"timeoutSeconds":1800}}}}');
INSERT INTO events VALUES(11,'run-51c5413cca',1798234893602,'{"type":"claimed","node":"1","lease":{"token":"lease-60e27e580140","agent":"graphflow executor","expires":1798236813602}}');
INSERT INTO events VALUES(12,'run-51c5413cca',1798234893703,'{"type":"renewed","node":"1","token":"lease-60e27e580140","expires":1798235553703}');
INSERT INTO events VALUES(13,'run-51c5413cca',1798234893706,'{"type":"succeeded","node":"1","token":"lease-60e27e580140","output":{"warnings":["no change: no indexed file differs from when the step was claimed"],"verified":[]}}');
INSERT INTO events VALUES(14,'run-3824c27470',1798234893759,'{"type":"started","workflow":{"name":"Refactor Cart","nodes":[{"id":"1","kind":"task","prompt":"Refactor Cart","dependsOn":[],"retry":{"count":2},"writes":["shop/cart.py"],"metadata":{"goal":"Refactor Cart","kind":"refactor","part":"","reads":["shop/checkout.py","tests/test_checkout.py"],"verify":["python3 -m pytest tests/test_checkout.py"],"tier":"smart","targets":["shop/cart.py#Cart"],"name":"","sites":{},"isCustom":false}}],"metadata":{"verify":false,"executor":null}}}');
INSERT INTO events VALUES(15,'run-3824c27470',1798234893859,'{"type":"cancelled"}');
CREATE TABLE baselines (run TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (run, key));
INSERT INTO baselines VALUES('run-b8be57cafd','uses of shop/cart.py','[{"user":"shop/cart.py","target":"shop/cart.py#Cart.prices","name":"prices","strangers":[]},{"user":"shop/checkout.py","target":"shop/cart.py","name":".cart","strangers":[]},{"user":"shop/checkout.py","target":"shop/cart.py","name":"Cart","strangers":[]},{"user":"shop/checkout.py","target":"shop/cart.py#Cart","name":"Cart","strangers":[]},{"user":"shop/checkout.py","target":"shop/cart.py#Cart.total","name":"total","strangers":[]},{"user":"tests/test_checkout.py","target":"shop/cart.py","name":"Cart","strangers":[]},{"user":"tests/test_checkout.py","target":"shop/cart.py","name":"shop.cart","strangers":[]},{"user":"tests/test_checkout.py","target":"shop/cart.py#Cart","name":"Cart","strangers":[]}]');
INSERT INTO baselines VALUES('run-b8be57cafd','uses of shop/tax.py','[{"user":"shop/cart.py","target":"shop/tax.py","name":".tax","strangers":[]},{"user":"shop/cart.py","target":"shop/tax.py","name":"tax_for","strangers":[]},{"user":"shop/cart.py","target":"shop/tax.py#tax_for","name":"tax_for","strangers":[]},{"user":"shop/tax.py","target":"shop/tax.py#RATES","name":"RATES","strangers":[]}]');
INSERT INTO baselines VALUES('run-b8be57cafd','files before 1','{"files":[[1747043668,4106119958],[3818926099,3069147973],[4027581100,953390274],[515996975,3426015039],[3434669410,626018143],[1402593733,2570295758],[2147119758,730373558],[1887494998,2285666848],[3450764424,2405483263]],"broken":[],"present":["shop/cart.py","shop/tax.py"]}');
INSERT INTO baselines VALUES('run-b8be57cafd','uses of shop/checkout.py','[{"user":"tests/test_checkout.py","target":"shop/checkout.py","name":"checkout","strangers":[]},{"user":"tests/test_checkout.py","target":"shop/checkout.py","name":"shop.checkout","strangers":[]},{"user":"tests/test_checkout.py","target":"shop/checkout.py#checkout","name":"checkout","strangers":[]}]');
INSERT INTO baselines VALUES('run-b8be57cafd','uses of tests/test_checkout.py','[]');
CREATE TABLE lessons (
    number INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    text TEXT NOT NULL,
    run TEXT,
    step TEXT,
    paths TEXT NOT NULL
);
INSERT INTO lessons VALUES(1,1798234893516,'Rates are by country','run-b8be57cafd','1','["shop/cart.py","shop/tax.py"]');
CREATE INDEX events_by_run ON events (run);
COMMIT;
PRAGMA user_version = 1;
