//! Millrace's own exports.

use millrace_import::export;
use millrace_model::secrets::LEFT_OUT;
use millrace_model::{Pipeline, Portable, validate};
use millrace_stage::{Json, json};

use crate::{REGISTRY, documents, open};

fn with_text(name: &str, text: &str) -> Portable {
    let stages = json!([
        {"id": "in", "type": "dev_raw_data", "settings": {"format": "text", "data": text}},
        {"id": "out", "type": "trash", "inputs": ["in"]},
    ]);
    let mut pipeline = Pipeline::from_value(json!({"format": 1, "name": name, "stages": stages})).unwrap();
    pipeline.arrange();
    pipeline.into()
}

fn exported(portable: &Portable) -> String {
    String::from_utf8(export(std::slice::from_ref(portable), REGISTRY.catalog()).bytes).unwrap()
}

fn after_export(text: &str) -> String {
    let pipeline = documents(open(exported(&with_text("Text", text))).unwrap()).remove(0);
    pipeline.stages[0].settings["data"].as_str().unwrap().replace(LEFT_OUT, "*")
}

#[test]
fn a_credential_is_left_out_of_any_text() {
    for (text, expected) in [
        ("see\npostgres://me:hunter2@db.test/x and on", "see\npostgres://me:*@db.test/x and on"),
        ("see\nredis://:p@ss@db.test", "see\nredis://:*@db.test"),
        ("Server=db;User=me;Password=hunter2;Pwd=two;", "Server=db;User=me;Password=*;Pwd=*;"),
        ("get https://a.test/?user=me&api_key=k3y&x=1", "get https://a.test/?user=me&api_key=*&x=1"),
        ("get next=/login?token=k3y", "get next=/login?token=*"),
        (r#"{"user": "me", "password": "a \"b\" c"}"#, r#"{"user": "me", "password": "*"}"#),
        ("connect(user='me', db_passwd = 'a b')", "connect(user='me', db_passwd = '*')"),
        ("password=',a' and it's token='b'", "password='*' and it's token='*'"),
        (r#"options = "password=hunter2""#, r#"options = "password=*""#),
        ("curl -H 'Authorization: Bearer abc.123'", "curl -H 'Authorization: Bearer *'"),
        ("user: me\r\npassword: hunter2\r\n", "user: me\r\npassword: *\r\n"),
        ("a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb", "a\n*\nb"),
        ("key millrace-secret:0123-abc.", "key *."),
    ] {
        assert_eq!(after_export(text), expected);
    }
}

#[test]
fn code_patterns_and_prose_stay_as_they_are() {
    for text in [
        "token = next_token()",
        "token=next_token()",
        "${str:concat('password=', record:value('/n'))}",
        r#"url = "/a?user=me&token=" + token + "&b=1""#,
        r"password=(\S+) token=%{WORD:token}",
        "password=${PASSWORD} and 'secret': '${KEY}'",
        "if token:\n    send({token: token, a: 1})",
        "Basic usage: see\nhttp://db.test:8080/a@b",
    ] {
        assert_eq!(after_export(text), text);
    }
}

#[test]
fn an_import_names_each_secret_that_it_needs_and_exports_to_the_same_bytes() {
    let mut portable = Portable { labels: vec!["shop".into()], ..with_text("Orders", "password=hunter2") };
    let add = json!({"id": "add", "type": "expression_evaluator", "inputs": ["in"], "settings": {
        "fields": [{"field": "/token", "expression": "hunter3"}, {"field": "/secret", "expression": "${API_KEY}"}],
    }});
    portable.pipeline.stages.push(serde_json::from_value(add).unwrap());
    portable.pipeline.stages[1].inputs = vec!["add".to_owned().into()];
    portable.pipeline.parameters.insert("API_KEY".into(), "hunter4".into());
    portable.pipeline.arrange();
    let file = exported(&portable);
    assert!(!file.contains("hunter"), "{file}");
    let definitions = &serde_json::from_str::<Json>(&file).unwrap()["stage_definitions"];
    let mut types: Vec<_> =
        definitions.as_array().unwrap().iter().map(|stage| stage["type"].as_str().unwrap()).collect();
    types.sort_unstable();
    assert_eq!(types, ["dev_raw_data", "expression_evaluator", "trash"]);

    let opened = open(&file).unwrap().pipelines.remove(0);
    let places: Vec<_> = opened.secrets_needed.iter().map(|issue| issue.field.as_deref().unwrap()).collect();
    assert_eq!(places, ["parameters.API_KEY", "data", "fields[0].expression"]);
    assert_eq!(validate(&opened.pipeline, REGISTRY.catalog()).issues, opened.secrets_needed);
    assert_eq!(opened.labels, ["shop"]);
    assert_eq!(exported(&opened), file);
}

#[test]
fn several_pipelines_make_a_zip_whatever_their_names() {
    let all = ["a/b", "A:B", "../..", ".hidden", "connections_metadata"].map(|name| with_text(name, "x"));
    let file = export(&all, REGISTRY.catalog());
    assert_eq!(file.file_name, "pipelines.zip");
    assert_eq!(open(&file.bytes).unwrap().pipelines, all);
    assert_eq!(export(&all, REGISTRY.catalog()).bytes, file.bytes);
    assert_eq!(export(&all[..1], REGISTRY.catalog()).file_name, "a b.json");
}
