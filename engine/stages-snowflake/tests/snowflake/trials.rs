//! The trials that every connector is put through.

use std::ops::Range;

use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Entry, json};
use millrace_trials::{DestinationRig, Link, OriginRig, destination_trials, origin_trials, records};

use crate::account::Account;

const ORDERS: &str = "CREATE TABLE orders (id INT, text VARCHAR)";

struct Source(Account);

impl OriginRig for Source {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        crate::stages()
    }

    fn origin(&self) -> Stage {
        let settings = json!({"table": "orders", "offset_column": "id", "interval_seconds": 1, "rows_per_query": 150});
        self.0.stage("snowflake_table", settings)
    }

    fn link(&self) -> &Link {
        &self.0.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        let ids: Vec<_> = ids.map(|id| format!("({id})")).collect();
        self.0.run(&format!("INSERT INTO orders SELECT id, '{text}' FROM (VALUES {}) AS ids (id)", ids.join(",")));
    }

    fn ids(&self, value: &millrace_stage::Json) -> Vec<i64> {
        vec![value["ID"].as_i64().unwrap()]
    }
}

struct Target<const MERGES: bool>(Account);

impl<const MERGES: bool> DestinationRig for Target<MERGES> {
    const IS_EXACT: bool = MERGES;

    fn stages(&self) -> Vec<Entry> {
        crate::stages()
    }

    fn destination(&self) -> Stage {
        self.0.destination(if MERGES { json!({"mode": "merge", "keys": [{"columns": ["id"]}]}) } else { json!({}) })
    }

    fn link(&self) -> &Link {
        &self.0.link
    }

    fn bad_record(&self) -> Record {
        records(r#"{"id": "seven", "text": "a trial"}"#).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        self.0.run("SELECT id FROM orders").iter().map(|id| id.parse().unwrap()).collect()
    }
}

origin_trials!(table, Source(Account::with(&[ORDERS])), without_rejects);
destination_trials!(appending, Target::<false>(Account::with(&[ORDERS])));
destination_trials!(merging, Target::<true>(Account::with(&[ORDERS])));
