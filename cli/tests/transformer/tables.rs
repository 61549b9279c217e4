//! Reading and writing tables.

use serde_json::json;

use crate::{Backend, Site, answer, loading, on_each, raw};

on_each!([spark: Spark, snowflake: Snowflake, postgres: Postgres] {
    a_table_is_created_appended_to_overwritten_and_replaced,
    a_merge_updates_inserts_and_deletes,
    a_failed_overwrite_leaves_the_table_whole_and_nothing_else,
    each_destination_reads_the_tables_as_they_were,
    an_offset_reads_each_row_once_and_keys_carry_on,
    a_dimension_is_merged_with_its_own_changes,
    names_and_values_stay_what_they_are,
    a_view_is_its_stages_query,
});

#[test]
fn a_table_that_sail_would_forget_is_refused() {
    let refused = Site::on(Backend::Sail).try_run(&loading("a / 1", json!({"table": "lost"})));
    assert!(refused.code == 1 && refused.err.contains("forgets its tables"), "{}", refused.err);
}

#[test]
fn a_table_of_spark_is_not_dropped_for_one_that_cannot_be_made() {
    let site = Site::on(Backend::Spark);
    let table = &site.table("kept");
    site.load(table, "append", "a / 1");
    assert_eq!(site.try_run(&loading("a / 2", json!({"table": table, "mode": "replace", "format": "absent"}))).code, 1);
    assert_eq!(site.rows(table), ["1"]);
}

#[test]
fn an_overwrite_in_postgres_reaches_no_other_table() {
    let site = Site::on(Backend::Postgres);
    site.psql(
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE)",
    );
    site.psql("INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)");
    assert!(
        site.try_run(&loading("id / 1", json!({"table": "parent", "mode": "overwrite"}))).err.contains("foreign key")
    );
    assert!(site.try_run(&loading("id / 1", json!({"table": "public.parent"}))).err.contains("its own setting"));
    assert_eq!(site.psql("TABLE child"), "1");
}

pub fn all_on(site: &Site) {
    a_table_is_created_appended_to_overwritten_and_replaced(site);
    a_merge_updates_inserts_and_deletes(site);
    each_destination_reads_the_tables_as_they_were(site);
    an_offset_reads_each_row_once_and_keys_carry_on(site);
    a_dimension_is_merged_with_its_own_changes(site);
    names_and_values_stay_what_they_are(site);
    a_view_is_its_stages_query(site);
}

fn a_table_is_created_appended_to_overwritten_and_replaced(site: &Site) {
    let table = &site.table("modes");
    let missing = site.try_run(&loading("a / 1", json!({"table": table, "create_table": false})));
    assert_eq!((missing.code, &missing.json["outcome"]["stage"]), (1, &json!("write")));
    assert_eq!(site.load(table, "append", "a,b / 1,x / 2,y"), (2, 2));
    assert_eq!(site.load(table, "append", "B,A / z,3"), (1, 1));
    assert_eq!(site.rows(table), ["1,x", "2,y", "3,z"]);
    assert_eq!(site.load(table, "overwrite", "a / 4"), (1, 1));
    assert_eq!(site.rows(table), ["4,"]);
    assert!(site.try_run(&loading("a,c / 5,6", json!({"table": table}))).err.contains("The table has no column"));
    site.run(&loading("a,c / 5,6", json!({"table": table, "add_columns": true})));
    assert_eq!(site.rows(table), ["4,,", "5,,6"]);
    assert_eq!(site.load(table, "replace", "d / 7 / 8"), (2, 2));
    assert_eq!(site.rows(table), ["7", "8"]);
}

fn a_merge_updates_inserts_and_deletes(site: &Site) {
    let table = &site.table("merged");
    let merge = |csv, updates: bool, inserts: bool| {
        let how = json!({"table": table, "mode": "merge", "keys": ["id"], "delete_flag": "gone", "update_matched": updates, "insert_unmatched": inserts});
        site.run(&loading(csv, how)).1
    };
    assert_eq!(merge("id,v,w,gone / 1,a,p,false / 2,b,q, / 3,c,r, / 9,z,z,true", true, true), 3);
    assert_eq!(merge("id,v,gone / 1,old,false / 1,new, / 2,,true / 4,d,", true, true), 3);
    assert_eq!(site.rows(table), ["1,new,p", "3,c,r", "4,d,"]);
    merge("id,v,gone / 1,no,false / 5,e,", false, true);
    merge("id,v,gone / 3,yes,false / 6,no,", true, false);
    assert_eq!(site.rows(table), ["1,new,p", "3,yes,r", "4,d,", "5,e,"]);
}

fn a_failed_overwrite_leaves_the_table_whole_and_nothing_else(site: &Site) {
    let table = &site.table("whole");
    site.load(table, "append", "n / 1 / 2");
    for mode in ["overwrite", "replace"] {
        let failed = site.try_run(&format!(
            "stages:{}
- {{id: hold, type: sql_query, inputs: [read]}}
- {{id: cast, type: column_type_converter, inputs: [hold], settings: {{conversions: [{{column: 'n', type: long}}]}}}}
- {{id: write, type: table_destination, inputs: [cast], settings: {{table: {table}, mode: {mode}}}}}",
            raw("read", "n / 3 / Confidential")
        ));
        assert_eq!((failed.code, &failed.json["outcome"]["stage"]), (1, &json!("write")), "{}", failed.err);
        assert!(
            failed.err.contains("Confidential") && !failed.json.to_string().contains("Confidential"),
            "{}",
            failed.json
        );
        assert_eq!(site.rows(table), ["1", "2"]);
    }
    let listed = match site.backend {
        Backend::Postgres => site
            .psql("SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"),
        Backend::Snowflake => site
            .query("SELECT LOWER(table_name) AS t FROM information_schema.tables WHERE table_schema = 'PUBLIC'")
            .concat(),
        // Its sessions' views cannot be seen from another.
        _ => return,
    };
    assert_eq!(listed, *table);
}

fn each_destination_reads_the_tables_as_they_were(site: &Site) {
    let (table, copy) = (&site.table("own"), &site.table("copy"));
    site.load(table, "append", "n / 1 / 2");
    let counts = site.run(&format!(
        "stages:
- {{id: read, type: table_origin, settings: {{table: {table}}}}}
- {{id: more, type: sql_expression, inputs: [read], settings: {{expressions: [{{column: 'n', expression: n * 10}}]}}}}
- {{id: back, type: table_destination, inputs: [more], settings: {{table: {table}, mode: overwrite}}}}
- {{id: aside, type: table_destination, inputs: [read], settings: {{table: {copy}}}}}
- {{id: drop, type: trash, inputs: [more]}}"
    ));
    assert_eq!(
        (counts, site.rows(table), site.rows(copy)),
        ((2, 6), vec!["10".into(), "20".into()], vec!["1".into(), "2".into()])
    );
}

fn an_offset_reads_each_row_once_and_keys_carry_on(site: &Site) {
    let (source, target) = (&site.table("events"), &site.table("seen"));
    let pipeline = format!(
        "stages:
- {{id: read, type: table_origin, settings: {{table: {source}, columns: [v], offset_column: ts, initial_offset: '2026-01-01'}}}}
- {{id: key, type: surrogate_key, inputs: [read], settings: {{order_by: [{{column: v}}]}}}}
- {{id: write, type: table_destination, inputs: [key], settings: {{table: {target}}}}}"
    );
    let stream = || {
        answer(site.command("run", &pipeline, json!({"mode": "streaming"})).args([
            "--state-dir",
            "offsets",
            "--until-idle",
        ]))
        .counts()
    };
    site.load(
        source,
        "append",
        "v,ts / old,2025-06-01 00:00:00 / a,2026-02-01 10:00:00.000001 / b,2026-02-01 10:00:00.000001",
    );
    assert_eq!((stream(), stream()), ((2, 2), (0, 0)));
    site.load(source, "append", "v,ts / c,2026-02-01 10:00:00.000002");
    assert_eq!(stream(), (1, 1));
    assert_eq!(site.rows(target), ["a,1", "b,2", "c,3"]);
}

fn a_dimension_is_merged_with_its_own_changes(site: &Site) {
    let table = &site.table("towns");
    site.load(table, "append", "id,town,version,live / 1,Oslo,1,true / 2,Lund,1,true");
    let pipeline = format!(
        "stages:{}
- {{id: read, type: table_origin, settings: {{table: {table}}}}}
- {{id: scd, type: slowly_changing_dimension, inputs: [read, changes], settings: {{keys: [id], output: changed, version_column: version, active_column: live}}}}
- {{id: write, type: table_destination, inputs: [scd], settings: {{table: {table}, mode: merge}}}}",
        raw("changes", "id,town / 1,Alta / 3,Riga")
    );
    assert_eq!((site.run(&pipeline).1, site.run(&pipeline).1), (3, 0));
    assert_eq!(site.rows(table), ["1,Alta,2,true", "1,Oslo,1,false", "2,Lund,1,true", "3,Riga,1,true"]);
}

fn names_and_values_stay_what_they_are(site: &Site) {
    let (table, odd) = (&site.table("odd"), r#"a'b"c`d\ e;--$.é/*"#);
    let parameters = json!({"VALUE": odd, "COLUMN": odd});
    site.run(&format!(
        r#"parameters: {parameters}
stages:{}
- {{id: name, type: column_renamer, inputs: [read], settings: {{rules: [{{column: v, to: "${{COLUMN}}"}}]}}}}
- {{id: set, type: sql_expression, inputs: [name], settings: {{expressions: [{{column: quoted, expression: "'${{VALUE}}'"}}, {{column: copied, expression: "${{COLUMN}}"}}]}}}}
- {{id: keep, type: filter, inputs: [set], settings: {{condition: "copied = '${{VALUE}}'"}}}}
- {{id: write, type: table_destination, inputs: [keep], settings: {{table: {table}}}}}"#,
        raw("read", &format!("select,v / 1,\"{}\" / 2,other", odd.replace('"', "\"\"")))
    ));
    let preview = site.preview(&format!("stages: [{{id: it, type: table_origin, settings: {{table: {table}}}}}]"));
    assert_eq!(preview["stages"]["it"]["outputs"][0][0]["value"][odd], odd);
    assert_eq!(site.rows(table), [format!("1,{odd},{odd},{odd}")]);
}

fn a_view_is_its_stages_query(site: &Site) {
    let (table, view) = (&site.table("base"), &site.table("large"));
    site.load(table, "append", "n / 1 / 5");
    let pipeline = |offset: &str| {
        format!(
            "stages:
- {{id: read, type: table_origin, settings: {{table: {table}, offset_column: '{offset}'}}}}
- {{id: query, type: sql_query, inputs: [read], settings: {{query: SELECT n FROM $table WHERE n > 2}}}}
- {{id: view, type: view, inputs: [query], settings: {{table: {view}}}}}"
        )
    };
    assert!(site.try_run(&pipeline("n")).err.contains("A view cannot follow"));
    site.run(&pipeline(""));
    site.load(table, "append", "n / 7");
    assert_eq!(site.rows(view), ["5", "7"]);
}
