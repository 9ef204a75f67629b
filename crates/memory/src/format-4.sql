-- What workflows carry from one run to the next. `channels` is a JSON object.

CREATE TABLE remembered (scope TEXT, workflow TEXT, channels TEXT NOT NULL, PRIMARY KEY (scope, workflow));

-- What a team's clients have sent. `content` is in lower case, and `node` is JSON.
CREATE TABLE team_nodes (scope TEXT, id TEXT, content TEXT NOT NULL, node TEXT NOT NULL, PRIMARY KEY (scope, id));
CREATE TABLE team_edges (scope TEXT, source TEXT, target TEXT, relation TEXT, PRIMARY KEY (scope, source, target, relation)) WITHOUT ROWID;
CREATE INDEX team_edges_by_target ON team_edges (scope, target);

PRAGMA user_version = 4;
