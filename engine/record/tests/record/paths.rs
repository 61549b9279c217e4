//! Reading and writing through paths, patterns, field attributes and previews.

use millrace_record::java::ZonedPattern;
use millrace_record::{FieldPath, PathPattern, Record, Type, Value};
use serde_json::json;

use crate::{lenient, path, record, value};

fn list_map(json: serde_json::Value) -> Record {
    Record::new(Value::ListMap(value(&json).as_map().unwrap().clone()))
}

#[test]
fn setting_creates_only_the_last_step() {
    let mut subject = record(json!({"a": 1, "l": [1], "n": null}));
    for (at, replaced) in [("/a", Some(1.into())), ("/'b c'", None), ("/l[1]", None), ("/l[0]", Some(1.into()))] {
        assert_eq!(subject.set(&path(at), 9.into()), Ok(replaced), "{at}");
    }
    for (at, reason) in [
        ("/x/y", "/x does not exist"),
        ("/l[3]", "/l has a length of only 2"),
        ("/a/b", "/a has the type INTEGER"),
        ("/n/b", "/n is null"),
        ("[0]", "/ has the type MAP"),
    ] {
        let message = subject.set(&path(at), 0.into()).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(subject, record(json!({"a": 9, "l": [9, 9], "n": null, "b c": 9})));
}

#[test]
fn only_a_list_map_is_read_by_index() {
    let mut subject = list_map(json!({"a": 1, "b": 2}));
    assert_eq!(subject.get(&path("[1]")), Some(&2.into()));
    assert_eq!(record(json!({"a": 1})).get(&path("[0]")), None);
    assert_eq!(subject.remove(&path("[0]")), Some(1.into()));
    assert_eq!(subject.remove(&path("[1]")), None);
    assert_eq!(subject, list_map(json!({"b": 2})));
    subject.remove(&path("/"));
    assert_eq!(subject.value, Value::Null(Type::ListMap));
    assert!(FieldPath::parse("/a[*]").is_err());
}

#[test]
fn attributes_stay_with_their_field() {
    let mut subject = list_map(json!({"a": 1, "l": [{"x": 0}, {"x": 1}, {"x": 2}]}));
    for at in ["[0]", "/l[0]/x", "/l[1]/x", "/l[2]/x"] {
        assert!(subject.set_field_attribute(&path(at), "was", at));
    }
    assert!(!subject.set_field_attribute(&path("/nope"), "was", ""));
    subject.remove(&path("[1][1]"));
    *subject.get_mut(&path("/a")).unwrap() = 5.into();
    subject.set(&path("/l[0]"), value(&json!({"x": 7}))).unwrap();

    let attributes = ["/a", "/l[0]/x", "/l[1]/x", "/l[2]/x"].map(|at| subject.field_attribute(&path(at), "was"));
    assert_eq!(attributes, [Some("[0]"), None, Some("/l[2]/x"), None]);
}

#[test]
fn patterns_pick_fields_in_order() {
    let mut subject = record(json!({
        "tmp_": 1, "tmp_a": "x", "tmp_a b": 3, "m": {"p": 1, "q/r": "2"}, "l": [{"n": 1}, {"o": 2}, {"n": 3, "o": "y"}],
    }));
    subject.set_field_attribute(&path("/m/p"), "pii", "true");
    for (pattern, expected) in [
        ("/absent", "/absent"),
        ("/absent/*", ""),
        ("/tmp_*", "/tmp_a"),
        ("/'tmp_? ?'", "/'tmp_a b'"),
        ("/?/*", "/m/p /m/'q/r'"),
        ("/l[*]/n", "/l[0]/n /l[2]/n"),
        ("/l[1]/*", "/l[1]/o"),
        ("/(m|x)/*", "/m/p"),
        ("/*[${f:type() == STRING}]", "/tmp_a"),
        ("/*/*[${f:attribute('pii')}]", "/m/p"),
        ("/(m|x)/*[${f:name() == 'q/r' && f:parentPath() == '/m' && f:value() == 2}]", "/m/'q/r'"),
        ("/l[?][${f:index() > 0 && f:path() != '/l[1]'}]/o", "/l[2]/o"),
        ("/l[*]/n[${f:hasSiblingWithName('o') && f:hasSiblingWithValue('o', 'y')}]", "/l[2]/n"),
        ("/l[*]/o[${f:getSiblingWithName('n').value == 3 && size(f:parent().value) == 2}]", "/l[2]/o"),
    ] {
        let compiled = PathPattern::compile(pattern, &lenient()).unwrap();
        let found: Vec<_> = compiled.matches(&subject).unwrap().iter().map(FieldPath::to_string).collect();
        assert_eq!(found.join(" "), expected, "{pattern}");
    }
    assert!(PathPattern::compile("/*[${f:nope()}]", &lenient()).is_err());
    assert!(PathPattern::compile("/*[${f:value() > 0}]", &lenient()).unwrap().matches(&subject).is_err());
}

#[test]
fn a_preview_shows_every_field_with_its_type() {
    let zoned = "2020-07-01T14:30:00+02:00[Europe/Berlin]";
    let items = vec![
        Value::Float(0.1),
        Value::Double(f64::NAN),
        Value::Time(5),
        Value::ByteArray(vec![255]),
        Value::Null(Type::Char),
        ZonedPattern::ISO_ZONED.parse(zoned).unwrap().into(),
        value(&json!({"a b": {"$decimal": "1.50"}})),
    ];
    let mut subject = Record::new(items);
    subject.header.set_attribute("k", "v");
    let preview = subject.to_preview();
    assert_eq!(preview.value, json!([0.1, "NaN", 5, "/w==", null, zoned, {"a b": "1.50"}]));
    assert_eq!(
        json!(preview.types),
        json!({
            "/": "LIST", "[0]": "FLOAT", "[1]": "DOUBLE", "[2]": "TIME", "[3]": "BYTE_ARRAY", "[4]": "CHAR",
            "[5]": "ZONED_DATETIME", "[6]": "MAP", "[6]/'a b'": "DECIMAL",
        })
    );
    assert_eq!(json!(preview.attributes), json!({"k": "v"}));
}

#[test]
fn size_counts_what_is_held_on_the_heap() {
    let size = |text: String| record(json!({"a": [text]})).approximate_size();
    assert_eq!(size("x".repeat(1000)) - size(String::new()), 1000);
}
