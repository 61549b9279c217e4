//! The destination.

use millrace_record::{BigDecimal, Map, Record, Value};
use millrace_stage::{Context, Json, Logic, Output, json};
use millrace_trials::{Bench, records};

use crate::account::Account;
use crate::{blamed, error_codes, stages, writing};

fn write(account: &Account, settings: Json, records: Vec<Record>) -> Bench {
    let bench = Bench::new(stages());
    bench.feed.add(records);
    bench.run(&writing(account.destination(settings)));
    bench
}

/// Each has its operation's code.
fn changes(changes: &[(&str, Json)]) -> Vec<Record> {
    let record = |(operation, value): &(&str, Json)| {
        let mut record = records(&value.to_string()).remove(0);
        record.header.set_attribute("sdc.operation.type", *operation);
        record
    };
    changes.iter().map(record).collect()
}

#[test]
fn each_type_gets_its_column_and_arrives_whole() {
    let account = Account::with(&[]);
    let zoned: jiff::ZonedDateTime = "2024-03-01T10:00:00.25+01:00[Europe/Paris]".parse().unwrap();
    let fields = [
        ("long", Value::Long(i64::MIN), "NUMBER(38,0)", "-9223372036854775808"),
        (
            "decimal",
            "12345678901234567890.125".parse::<BigDecimal>().unwrap().into(),
            "NUMBER(38,9)",
            "12345678901234567890.125000000",
        ),
        ("double", Value::Double(0.1), "FLOAT", "0.1"),
        ("flag", Value::Boolean(true), "BOOLEAN", "true"),
        ("digits", "007".into(), "VARCHAR", "007"),
        ("empty", "".into(), "VARCHAR", ""),
        ("an \"odd\" name", "a,'b'\n\"c\" \\N é".into(), "VARCHAR", "a,'b'\n\"c\" \\N é"),
        ("bytes", Value::ByteArray(vec![0, 255]), "BINARY", "00FF"),
        ("day", Value::Date(-86_400_000), "DATE", "1969-12-31"),
        ("clock", Value::Time(3_723_500), "TIME", "01:02:03.5"),
        ("moment", Value::DateTime(1_709_283_600_123), "TIMESTAMP_NTZ", "2024-03-01 09:00:00.123"),
        ("zoned", zoned.into(), "TIMESTAMP_TZ", "2024-03-01T09:00:00.25+00:00"),
        ("nested", Value::List(vec![1.into(), "a".into()]), "VARIANT", r#"[1,"a"]"#),
        ("nothing", Value::Null(millrace_record::Type::DateTime), "TIMESTAMP_NTZ", "-"),
    ];
    let record = Record::new(fields.iter().map(|(name, value, ..)| (*name, value.clone())).collect::<Map>());
    let (bench, mut pipeline) = (Bench::new(stages()), writing(account.destination(json!({"create_tables": true}))));
    pipeline.settings.insert("time_zone".to_owned(), json!("UTC"));
    bench.feed.add([record]);
    assert_eq!(bench.run(&pipeline).counts.records.error, 0);
    for (described, (name, _, sql_type, _)) in account.run("DESCRIBE TABLE orders").iter().zip(&fields) {
        assert!(described.starts_with(&format!("{}|{sql_type}", name.to_uppercase())), "{described}");
    }
    assert_eq!(account.orders(), [fields.map(|field| field.3).join("|")]);
}

#[test]
fn records_choose_their_tables_and_widen_them() {
    let account = Account::with(&["CREATE TABLE orders (id INT)"]);
    let settings = json!({
        "table": "${record:value('/to')}", "row": "/row", "ignored_fields": ["secret"],
        "create_tables": true, "new_fields": "add_columns",
    });
    let bench = write(
        &account,
        settings,
        records(
            r#"
        {"to": "orders", "row": {"id": 1}}
        {"to": "x\"; drop table orders; --", "row": {"id": 2, "secret": "s"}}
        {"to": "orders", "row": {"id": 3, "note": "new"}}
        {"to": "", "row": {"id": 4}}
        {"to": "orders", "row": 5}
        {"to": "orders", "row": {"id": 6, "ID": 7}}"#,
        ),
    );
    assert_eq!(account.orders(), ["1|-", "3|new"]);
    assert_eq!(account.run(r#"SELECT * FROM "X""; DROP TABLE ORDERS; --""#), ["2"]);
    assert_eq!(error_codes(&bench), ["snowflake_table", "snowflake_row", "snowflake_column"]);
}

#[test]
fn a_record_for_a_schema_that_is_not_there_is_an_error_record() {
    let account = Account::with(&[]);
    let settings = json!({"schema": "${record:value('/in')}", "create_tables": true});
    let bench = write(&account, settings, records(r#"{"in": "absent"} {"in": "public"}"#));
    assert_eq!(error_codes(&bench), ["snowflake_table"]);
    assert_eq!(account.orders(), ["public"]);
}

#[test]
fn what_a_table_cannot_take_is_an_error_record_unless_the_stage_may_bend_it() {
    let table = "CREATE TABLE orders (id INT NOT NULL, price NUMBER(4,2), code VARCHAR(3), day DATE)";
    let input = r#"
        {"id": 1, "price": "12.5", "code": "été", "day": "2024-02-29"}
        {"id": 2, "price": 1.005}
        {"id": 3, "price": 100}
        {"id": 4, "code": "long"}
        {"id": 5, "day": "someday"}
        {"id": 6, "day": "2024/03/01"}
        {"id": 7, "price": "1e999999999"}
        {"id": null}
        {"id": 9, "other": 1}"#;
    let strict = Account::with(&[table]);
    let bench = write(&strict, json!({}), records(input));
    assert_eq!(strict.orders(), ["1|12.50|été|2024-02-29", "6|-|-|2024-03-01"]);
    assert_eq!(error_codes(&bench).len(), 7);
    assert!(bench.errors().iter().any(|it| it.error.record.value["id"] == 5 && it.error.message.contains("DAY")));

    let bending = Account::with(&[table]);
    let bench =
        write(&bending, json!({"unfit_as_null": true, "round_numbers": true, "new_fields": "ignore"}), records(input));
    assert_eq!(
        bending.orders()[1..],
        ["2|1.01|-|-", "3|-|-|-", "4|-|-|-", "5|-|-|-", "6|-|-|2024-03-01", "7|-|-|-", "9|-|-|-"]
    );
    assert_eq!(error_codes(&bench), ["snowflake_value"]);
}

#[test]
fn a_refusal_that_was_not_foreseen_is_narrowed_down_to_its_record() {
    // The emulator keeps an INT in 64 bits, and describes it as having 38 digits.
    let account = Account::with(&["CREATE TABLE orders (id INT)"]);
    let ids = ["1", "2", "99999999999999999999", "4", "5"];
    let bench = write(&account, json!({}), ids.iter().flat_map(|id| records(&json!({"id": id}).to_string())).collect());
    assert_eq!(account.orders(), ["1", "2", "4", "5"]);
    assert_eq!(bench.errors().iter().map(|it| it.error.record.value["id"].clone()).collect::<Vec<_>>(), [ids[2]]);
}

#[test]
fn a_missing_field_is_left_nulled_or_refused() {
    for (way, expected) in [("leave", &["1|kept", "2|-"][..]), ("null", &["1|-", "2|-"]), ("error", &[])] {
        let account = Account::with(&[
            "CREATE TABLE orders (id INT PRIMARY KEY, note VARCHAR)",
            "INSERT INTO orders VALUES (1, 'kept')",
        ]);
        let updates = changes(&[("3", json!({"id": 1})), ("1", json!({"id": 2}))]);
        let bench = write(&account, json!({"mode": "merge", "missing_fields": way}), updates);
        match way {
            "error" => assert_eq!(error_codes(&bench), ["snowflake_column"; 2]),
            _ => assert_eq!(account.orders(), expected),
        }
    }
}

#[test]
fn changes_are_merged_in_order_and_can_be_merged_again() {
    let account = Account::with(&[
        "CREATE TABLE orders (id INT, line INT, item VARCHAR, note VARCHAR, PRIMARY KEY (id, line))",
        "INSERT INTO orders VALUES (1, 1, 'pen', 'old'), (1, 2, 'ink', 'old'), (2, 1, 'pad', 'old')",
    ]);
    let all = changes(&[
        ("3", json!({"id": 1, "line": 1, "item": "nib"})),
        ("2", json!({"id": 1, "line": 2, "item": ["a delete reads only the key"]})),
        ("2", json!({"id": 2, "line": 1})),
        ("3", json!({"id": "2.0", "line": 1, "item": "back"})),
        ("1", json!({"id": 3, "line": 1, "item": "cap", "note": "first"})),
        ("3", json!({"id": 3, "line": 1, "note": "second"})),
        ("1", json!({"id": 4, "line": 1})),
        ("2", json!({"id": 4, "line": 1})),
        ("1", json!({"id": 5})),
        ("5", json!({"id": 6, "line": 1})),
    ]);
    for _ in 0..2 {
        let bench = write(&account, json!({"mode": "merge"}), all.clone());
        assert_eq!(account.orders(), ["1|1|nib|old", "2|1|back|-", "3|1|cap|second"]);
        assert_eq!(error_codes(&bench), ["snowflake_key", "snowflake_operation"]);
    }
}

#[test]
fn a_bad_change_does_not_take_an_earlier_one_with_it() {
    let account = Account::with(&["CREATE TABLE orders (id INT PRIMARY KEY, day DATE)"]);
    let days = ["never", "2024-01-01", "nor this"].map(|day| ("4", json!({"id": 1, "day": day})));
    assert_eq!(error_codes(&write(&account, json!({"mode": "merge"}), changes(&days))).len(), 2);
    assert_eq!(account.orders(), ["1|2024-01-01"]);
}

#[test]
fn a_key_can_come_with_the_records_and_without_one_the_run_fails() {
    let (account, bench) = (Account::with(&[]), Bench::new(stages()));
    let (settings, mut all) =
        (json!({"mode": "merge", "create_tables": true}), records(r#"{"id": 1, "n": 1} {"id": 1, "n": 2}"#));
    bench.feed.add(all.clone());
    assert_eq!(bench.try_run(&writing(account.destination(settings.clone()))).failure().code, "snowflake_key");
    all.iter_mut()
        .for_each(|record| record.header.set_attribute("jdbc.primaryKeySpecification", r#"{"id": {"type": 4}}"#));
    write(&account, settings, all);
    assert_eq!(account.orders(), ["1|2"]);
}

#[test]
fn after_a_failed_load_no_checkpoint_can_pass_its_records() {
    let account = Account::with(&["CREATE TABLE orders (id INT)"]);
    let built = (stages()[1].build)(&account.destination(json!({})).settings, &Context::default());
    let Ok(Logic::Destination(mut destination)) = built else { panic!("it was not built") };
    destination.write(records(r#"{"id": "31337"}"#), &mut Output::new(0)).unwrap();
    account.run("DROP TABLE orders");
    let failure = destination.tick(false, &mut Output::new(0)).unwrap_err();
    assert!(failure.message.contains("does not exist") && !failure.message.contains("ORDERS"), "{failure}");
    account.run("CREATE TABLE orders (id INT)");
    assert_eq!(destination.tick(true, &mut Output::new(0)), Err(failure));
}

#[test]
fn validation_blames_the_setting_at_fault_and_neither_it_nor_a_preview_changes_anything() {
    let (account, bench) = (Account::with(&["CREATE TABLE orders (id INT)"]), Bench::new(stages()));
    bench.feed.add(records(r#"{"id": 1}"#));
    let creating = writing(account.destination(json!({"table": "later", "create_tables": true})));
    assert!(bench.validate_explicitly(&creating).is_valid() && bench.preview(&creating).failure.is_none());
    for (settings, field) in [
        (json!({"table": "later"}), "table"),
        (json!({"schema": "absent"}), "schema"),
        (json!({"database": "absent"}), "database"),
        (json!({"mode": "merge", "keys": [{"table": "orders", "columns": ["nope"]}]}), "keys"),
        (json!({"password": ""}), "password"),
        (json!({"account": "a/b"}), "account"),
    ] {
        assert_eq!(blamed(&writing(account.destination(settings))), field);
    }
}
