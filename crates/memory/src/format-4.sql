-- What workflows carry from one run to the next. `channels` is a JSON object.

CREATE TABLE remembered (scope TEXT, workflow TEXT, channels TEXT NOT NULL, PRIMARY KEY (scope, workflow));

PRAGMA user_version = 4;
