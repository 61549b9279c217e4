//! The shared trials.

use std::ops::Range;

use millrace_model::Stage;
use millrace_stage::{Entry, Json, json};
use millrace_trials::{Link, OriginRig, origin_trials};

use crate::harness::{Db, Kind, stages};

struct Rig {
    db: Db,
    link: Link,
    settings: Json,
}

impl Rig {
    fn new(kind: Kind, mut settings: Json) -> Self {
        let db = Db::new(kind, "CREATE TABLE items (id int PRIMARY KEY, body text, at time)");
        let link = Link::to(kind.port());
        settings["url"] = db.url_at(link.port()).into();
        Self { db, link, settings }
    }
}

impl OriginRig for Rig {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn origin(&self) -> Stage {
        self.db.stage(self.settings.clone())
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        let rows: Vec<_> = ids.map(|id| format!("({id}, '{text}')")).collect();
        self.db.run(&format!("INSERT INTO items (id, body) VALUES {}", rows.join(", ")));
    }

    fn supply_bad(&self) {
        self.db.run("INSERT INTO items (id, at) VALUES (-1, '24:00:00')");
    }
}

origin_trials!(postgres, Rig::new(Kind::Postgres, json!({})));
origin_trials!(mariadb, Rig::new(Kind::MariaDb, json!({"start": "snapshot"})));
origin_trials!(mysql, Rig::new(Kind::MySql, json!({})));
