//! The trials that every connector is put through. SQLite has no network to fail.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering};

use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Entry, Json, json};
use millrace_stages_database::stages;
use millrace_trials::{DestinationRig, Link, OriginRig, destination_trials, origin_trials, trials};

use crate::{Dialect, Place, record};

origin_trials!(query_on_postgres, query(Dialect::Postgres));
origin_trials!(query_on_mariadb, query(Dialect::MySql));
origin_trials!(tables_on_postgres, tables(Dialect::Postgres));
origin_trials!(tables_on_mariadb, tables(Dialect::MySql));
destination_trials!(producer_on_postgres, producer::<false>(Dialect::Postgres));
destination_trials!(producer_on_mariadb, producer::<false>(Dialect::MySql));
destination_trials!(exactly_once_on_postgres, producer::<true>(Dialect::Postgres));
destination_trials!(exactly_once_on_mariadb, producer::<true>(Dialect::MySql));
// An executor's records count as no output, which the trial of a rejected record asks for. It has a test of its own.
trials!(destination, executor_on_postgres, executor(Dialect::Postgres), restart, outage, slow_service, hung_service);

struct Rig<const IS_EXACT: bool> {
    place: Place,
    link: Link,
    stage: Stage,
    supplies: AtomicI64,
}

fn rig<const IS_EXACT: bool>(dialect: Dialect, columns: &str, stage_type: &str, mut settings: Json) -> Rig<IS_EXACT> {
    let place = Place::with(dialect, &format!("CREATE TABLE t ({columns})"));
    let (link, url) = place.link();
    settings["url"] = url.into();
    Rig { stage: place.stage(stage_type, settings), place, link, supplies: AtomicI64::new(1) }
}

const SOURCE: &str = "id int PRIMARY KEY, supply int, text text, clock time";
const TARGET: &str = "id int CHECK (id >= 0), text text";

/// All the rows of a supply share their offset.
fn query(dialect: Dialect) -> Rig<true> {
    let query = "SELECT * FROM t WHERE supply > ${OFFSET} ORDER BY supply";
    rig(dialect, SOURCE, "database_query", json!({"query": query, "offset_column": "supply", "interval_seconds": 0}))
}

fn tables(dialect: Dialect) -> Rig<true> {
    let choice = json!({"offset_columns": ["supply", "id"]});
    rig(
        dialect,
        SOURCE,
        "database_tables",
        json!({"tables": [choice], "interval_seconds": 0, "find_new_tables": false}),
    )
}

fn producer<const IS_EXACT: bool>(dialect: Dialect) -> Rig<IS_EXACT> {
    rig(dialect, TARGET, "database_producer", json!({"table": "t", "exactly_once": IS_EXACT}))
}

fn executor(dialect: Dialect) -> Rig<false> {
    rig(
        dialect,
        TARGET,
        "database_executor",
        json!({"queries": ["INSERT INTO t (id) VALUES (${record:value('/id')})"]}),
    )
}

impl Rig<true> {
    fn insert(&self, ids: Range<i64>, text: &str, clock: &str) {
        let supply = self.supplies.fetch_add(1, Ordering::Relaxed);
        let ids: Vec<_> = ids.map(|id| format!("SELECT {id} AS id")).collect();
        self.place.run(&format!(
            "INSERT INTO t SELECT id, {supply}, '{text}', '{clock}' FROM ({}) ids",
            ids.join(" UNION ALL ")
        ));
    }
}

impl OriginRig for Rig<true> {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn origin(&self) -> Stage {
        self.stage.clone()
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        self.insert(ids, text, "12:00:00");
    }

    /// Both servers have this time, and no field does.
    fn supply_bad(&self) {
        self.insert(-1..0, "", "24:00:00");
    }
}

impl<const IS_EXACT: bool> DestinationRig for Rig<IS_EXACT> {
    const IS_EXACT: bool = IS_EXACT;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn destination(&self) -> Stage {
        self.stage.clone()
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn bad_record(&self) -> Record {
        record(json!({"id": -1, "text": "refused"}))
    }

    fn written(&self) -> Vec<i64> {
        self.place.numbers("SELECT id FROM t")
    }
}
