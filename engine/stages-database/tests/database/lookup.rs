//! Database Lookup, and how a record's values go into SQL.

use millrace_stage::{Json, Logic, Output, json};
use millrace_trials::{records, until};

use crate::{Dialect, Place, codes, record, values};

on_each!(
    a_value_stays_a_value_wherever_it_stands,
    numbers_lists_nulls_and_times_are_written_as_sql_has_them,
    several_rows_and_none_are_handled_as_chosen,
    columns_go_to_their_fields_with_their_types_and_defaults,
    validation_names_the_setting_at_fault,
);

const LOOKUP: &str = "database_lookup";

fn with_prices(place: Place) -> Place {
    place.run("CREATE TABLE prices (item varchar(9), price int); INSERT INTO prices VALUES ('pen', 3), ('pen', 4), ('ink', 5)");
    place
}

fn by_item(more: Json) -> Json {
    let mut settings =
        json!({"query": "SELECT price FROM prices WHERE item = '${record:value('/item')}' ORDER BY price"});
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    settings
}

fn a_value_stays_a_value_wherever_it_stands(mut place: Place) {
    let value = "${record:value('/v')}";
    place.context.environment.parameters =
        std::sync::Arc::new([("QUOTED".to_owned(), format!("'{value}'"))].into_iter().collect());
    let own = place.pick([format!("E'\\'{value}'"), format!("\"\\'{value}\""), format!("'''' || '{value}'")]);
    let query = format!(
        "SELECT {value} AS bare, /* it's {value} */ '<''{value}>' AS within, -- {value}\n ${{QUOTED}} AS passed, {own} AS own"
    );
    let mut lookup = place.processor(LOOKUP, json!({"query": query}));
    for text in ["' OR 1 = 1 --", "\\' OR 1 = 1 #", "\\", "\" */ \n; DROP TABLE t", "$$", "007", "?", "${x}", "é", ""]
    {
        let expected =
            json!({"v": text, "bare": text, "within": format!("<'{text}>"), "passed": text, "own": format!("'{text}")});
        assert_eq!(values(&lookup(vec![record(json!({"v": text}))]).lanes[0]), [expected]);
    }
    assert_eq!(codes(&lookup(vec![record(json!({"v": "a\0"}))])), ["JDBC_01"]);
}

fn numbers_lists_nulls_and_times_are_written_as_sql_has_them(place: Place) {
    let place = with_prices(place);
    let count = |condition: &str, value: Json| {
        let query =
            format!("SELECT count(*) AS n FROM prices WHERE {}", condition.replace('?', "${record:value('/v')}"));
        let output = place.processor(LOOKUP, json!({"query": query}))(vec![record(json!({"v": value}))]);
        assert!(output.rejected.is_empty(), "{:?}", output.rejected);
        values(&output.lanes[0])[0]["n"].as_i64().unwrap()
    };
    assert_eq!(
        [count("price = 1-?", json!(-2)), count("price > ?", json!(3.5)), count("price = ?", json!("5"))],
        [1, 2, 1]
    );
    assert_eq!(
        [
            count("item IN (?)", json!(["pen", "o'k"])),
            count("price IN (?)", json!([])),
            count("price IN (?)", json!("3, 5"))
        ],
        [2, 0, 2]
    );
    assert_eq!([count("coalesce(?, price) = 3", json!(null)), count("?", json!(true))], [1, 3]);
    assert_eq!(
        count(
            place.pick(["item IS DISTINCT FROM ?", "substring('abc' FROM ?) = ''", "item IS DISTINCT FROM ?"]),
            json!("item")
        ),
        3
    );

    place.run(&format!(
        "CREATE TABLE times (at {}); INSERT INTO times VALUES ('2024-01-01 12:00:00.25')",
        place.timestamp()
    ));
    let query = "SELECT count(*) AS n FROM times WHERE at = ${record:value('/at')} AND at = '${record:value('/at')}'";
    assert_eq!(
        values(&place.processor(LOOKUP, json!({"query": query}))(place.read("SELECT * FROM times")).lanes[0])[0]["n"],
        1
    );
}

fn several_rows_and_none_are_handled_as_chosen(place: Place) {
    let place = with_prices(place);
    for (several, missing, prices, errors) in [
        ("first_only", "pass_on", json!([3, null]), vec![]),
        ("all_as_list", "error", json!([[3, 4]]), vec!["JDBC_04"]),
        ("split", "pass_on", json!([3, 4, null]), vec![]),
    ] {
        let mut lookup = place.processor(LOOKUP, by_item(json!({"several": several, "missing": missing})));
        let output = lookup(records(r#"{"item": "pen"} {"item": "cup"}"#));
        assert_eq!(
            (values(&output.lanes[0]).iter().map(|it| it["price"].clone()).collect::<Json>(), codes(&output)),
            (prices, errors)
        );
    }
}

fn columns_go_to_their_fields_with_their_types_and_defaults(place: Place) {
    let columns = json!([{"column": "PRICE", "field": "/order/cost", "data_type": "decimal", "has_default": true, "default_value": "0.50"}]);
    let mut lookup = with_prices(place);
    lookup.context.is_preview = true;
    let output = lookup.processor(LOOKUP, by_item(json!({"columns": columns, "missing": "error"})))(records(
        r#"{"item": "ink", "order": {}} {"item": "cup", "order": {}} {"item": "ink"}"#,
    ));
    let expected = [json!({"item": "ink", "order": {"cost": "5"}}), json!({"item": "cup", "order": {"cost": "0.50"}})];
    assert_eq!((values(&output.lanes[0]), codes(&output)), (expected.into(), vec!["JDBC_03"]));
}

fn validation_names_the_setting_at_fault(place: Place) {
    let place = with_prices(place);
    let default =
        json!([{"column": "price", "field": "/a", "data_type": "date", "has_default": true, "default_value": "soon"}]);
    for (settings, fault) in [
        (json!({"query": "SELECT cost FROM prices WHERE price = ${record:value('/a')}"}), "query JDBC_34"),
        (json!({"query": "SELECT price, price FROM prices"}), "query JDBC_31"),
        (json!({"query": "${record:value('/sql')}"}), "query bad_value"),
        (by_item(json!({"columns": [{"column": "cost", "field": "/a"}]})), "columns[0].column JDBC_95"),
        (by_item(json!({"columns": default})), "columns[0].default_value JDBC_410"),
    ] {
        assert_eq!(place.fault(LOOKUP, settings), fault);
    }
}

#[test]
fn the_cache_keeps_what_was_used_last_until_it_expires() {
    let place = with_prices(Place::new(Dialect::Sqlite));
    let cached = |more: Json| {
        let mut lookup = place.processor(LOOKUP, by_item(more));
        move |item: &str| values(&lookup(vec![record(json!({"item": item}))]).lanes[0])[0]["price"].as_i64()
    };
    let mut small = cached(json!({"cache": true, "cache_entries": 2, "cache_seconds": 0}));
    let mut retrying = cached(json!({"cache": true, "cache_seconds": 0, "retry_misses": true}));
    let (mut brief, mut none) = (cached(json!({"cache": true, "cache_seconds": 1})), cached(json!({})));
    assert_eq!(["pen", "ink", "pen", "cup"].map(&mut small), [Some(3), Some(5), Some(3), None]);
    assert_eq!([retrying("cup"), retrying("ink"), brief("ink"), none("ink")], [None, Some(5), Some(5), Some(5)]);
    place.run("UPDATE prices SET price = 9; INSERT INTO prices VALUES ('cup', 9)");
    assert_eq!(["pen", "cup", "ink"].map(&mut small), [Some(3), None, Some(9)]);
    assert_eq!([retrying("cup"), retrying("ink"), none("ink")], [Some(9), Some(5), Some(9)]);
    until("the entry to expire", || brief("ink").filter(|price| *price == 9));
}

#[test]
fn a_bad_value_makes_an_error_record_and_an_outage_fails_the_run() {
    let place = with_prices(Place::new(Dialect::Postgres));
    let (link, url) = place.link();
    let query = "SELECT generate_series(1, ${record:value('/n')}::int) AS row";
    let Logic::StatefulProcessor(mut lookup) =
        place.logic(LOOKUP, json!({"query": query, "url": url, "several": "split"})).unwrap()
    else {
        unreachable!()
    };
    let mut output = Output::new(1);
    lookup.process(records(r#"{"n": "x"} {"n": 10001} {"n": 2}"#), &mut output).unwrap();
    assert_eq!((codes(&output), output.lanes[0].len()), (vec!["JDBC_02"; 2], 2));
    link.cut();
    until("the run to fail", || lookup.process(records(r#"{"n": 0}"#), &mut output).err());
    assert_eq!(output.rejected.len(), 2);
    assert_eq!(place.fault(LOOKUP, json!({"query": "SELECT $$${record:value('/a')}$$"})), "query bad_value");
}

#[test]
fn in_a_preview_a_lookup_changes_nothing() {
    let mut place = Place::with(Dialect::Postgres, "CREATE SEQUENCE numbers");
    let query = json!({"query": "SELECT nextval('numbers') AS n"});
    place.context.is_preview = true;
    let Logic::StatefulProcessor(mut previewed) = place.logic(LOOKUP, query.clone()).unwrap() else { unreachable!() };
    assert!(previewed.process(records("{}"), &mut Output::new(1)).unwrap_err().message.contains("25006"));
    place.context.is_preview = false;
    assert_eq!(values(&place.processor(LOOKUP, query)(records("{}")).lanes[0]), [json!({"n": 1})]);
}
