//! The executor.

use millrace_model::Stage;
use millrace_stage::{Json, json};
use millrace_trials::Bench;

use crate::account::Account;
use crate::{blamed, error_codes, stages, writing};

const ORDERS: &str = "CREATE TABLE orders (id INT, item VARCHAR)";

fn execute(account: &Account, settings: Json, values: impl IntoIterator<Item = Json>) -> Bench {
    let bench = Bench::new(stages());
    bench.feed.add_json(values);
    bench.run(&writing(Stage { events: true, ..account.stage("snowflake_executor", settings) }));
    bench
}

fn event_types(bench: &Bench) -> Vec<String> {
    bench.event_sink.views().iter().map(|view| view.attributes["sdc.event.type"].clone()).collect()
}

#[test]
fn a_value_stays_a_value_wherever_it_is_written() {
    let (account, awkward) = (Account::with(&[ORDERS]), "x\\'); DROP TABLE orders; -- */\n\"$$");
    let statements = [
        "INSERT INTO orders VALUES (1-${record:value('/n')}, ${record:value('/text')})",
        "INSERT INTO orders /* it's ${record:value('/text')} */ VALUES (${1 + 1}, '<${record:value('/text')}>')",
        "INSERT INTO orders SELECT 3, ${record:value('/absent')} AS \"${record:value('/text')}\"",
    ];
    let bench = execute(&account, json!({"statements": statements}), [json!({"n": -8, "text": awkward})]);
    assert_eq!(account.orders(), [format!("2|<{awkward}>"), "3|-".to_owned(), format!("9|{awkward}")]);
    assert_eq!(bench.event_sink.values()[0]["query-result"], "1 row(s) affected");
}

#[test]
fn a_name_or_a_path_from_a_record_must_be_plain() {
    let account = Account::with(&[ORDERS, "CREATE STAGE files"]);
    let statements =
        ["SELECT * FROM ${record:value('/table')}", "COPY INTO orders FROM @files/${record:value('/path')}"];
    let values =
        [("orders", "day=1/a-b.csv"), ("orders, secrets", "a"), ("orders", "../other"), ("orders", "a FORCE=TRUE")];
    let bench = execute(
        &account,
        json!({"statements": statements}),
        values.map(|(table, path)| json!({"table": table, "path": path})),
    );
    assert_eq!(error_codes(&bench), ["snowflake_statement"; 3]);
    assert_eq!(
        bench.event_sink.values()[0],
        json!({"query": "SELECT * FROM orders", "query-result": "0 row(s) returned"})
    );
    assert_eq!(bench.event_sink.values()[1]["query"], "COPY INTO orders FROM @files/day=1/a-b.csv");
}

#[test]
fn a_refused_statement_ends_its_record_and_in_a_transaction_undoes_it() {
    let statements =
        ["INSERT INTO orders VALUES (0, 'first')", "INSERT INTO orders VALUES (${record:value('/id')}, 'second')"];
    for (transaction, rows, events) in [(false, 3, 4), (true, 2, 3)] {
        let account = Account::with(&[ORDERS]);
        let settings = json!({"statements": statements, "transaction": transaction});
        let bench = execute(&account, settings, [json!({"id": "none"}), json!({"id": 2})]);
        assert_eq!((account.orders().len(), event_types(&bench).len()), (rows, events));
        assert_eq!(event_types(&bench)[events - 3..], ["failed-query", "successful-query", "successful-query"]);
        assert_eq!(error_codes(&bench), ["snowflake_refused"]);
    }
}

#[test]
fn a_record_gives_code_only_where_that_is_allowed() {
    let account = Account::with(&[]);
    for statement in [
        "${record:value('/sql')};",
        "EXECUTE IMMEDIATE $$ SELECT '${record:value('/a')}' $$",
        "SELECT '\\${record:value('/a')}'",
    ] {
        assert_eq!(
            blamed(&writing(account.stage("snowflake_executor", json!({"statements": [statement]})))),
            "statements[0]"
        );
    }
    execute(
        &account,
        json!({"statements": ["${record:value('/sql')}"], "records_hold_sql": true}),
        [json!({"sql": ORDERS})],
    );
    assert!(account.orders().is_empty());
}

#[test]
fn an_outage_fails_the_run_and_blames_no_record() {
    let (account, bench) = (Account::with(&[]), Bench::new(stages()));
    let mut running = bench.start(&writing(account.stage("snowflake_executor", json!({"statements": ["SELECT 1"]}))));
    running.until_started();
    account.link.cut();
    bench.feed.add_json([json!({})]);
    let ran = running.end();
    assert_eq!((ran.failure().code.as_str(), ran.counts.records.error), ("snowflake_unreachable", 0));
}
