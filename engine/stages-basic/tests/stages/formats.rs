//! Format settings from StreamSets exports, wherever an export keeps them.

use std::io::Cursor;
use std::sync::Arc;

use millrace_stage::streamsets::{Translated, Translation};
use millrace_stage::{Context, Form, Json, json};
use millrace_stages_basic::formats::ReadFormat;

use crate::harness::{REGISTRY, build, lone_stage, values};

fn translate(original: &Json, mapping: impl FnOnce(&mut Translation)) -> Translated {
    let mut translation = Translation::new(1, original.as_object().unwrap().clone(), Vec::new());
    mapping(&mut translation);
    translation.finish()
}

fn import(stage_type: &str, original: &Json) -> Translated {
    translate(original, REGISTRY.get(stage_type).unwrap().translate)
}

#[test]
fn imported_formats_read_as_data_collector_does() {
    for line in include_str!("formats.jsonl").lines().chain(include_str!("logs_and_xml.jsonl").lines()) {
        let mut case: Json = serde_json::from_str(line).unwrap();
        case["config"]["dataFormat"] = case["format"].clone();
        let settings = translate(&case["config"], |from| ReadFormat::translate(from, &[])).settings;
        let context = Context::default();
        let opener = ReadFormat::from_settings(&settings, &context).unwrap().opener(&context).unwrap();
        let raw = Cursor::new(case["raw"].as_str().unwrap().to_owned());
        let items: Vec<_> = opener.open(raw, None, Arc::default()).collect();
        let records: Vec<_> = items.iter().flatten().cloned().collect();
        assert_eq!(json!([values(&records)]), case["expect"]["output"], "{}", case["id"]);
        assert_eq!(items.len() - records.len(), case["expect"]["errors"].as_array().unwrap().len(), "{}", case["id"]);
    }
}

#[test]
fn old_and_new_exports_of_directory_import_alike() {
    let old = json!({"spoolDir": "/in", "dataFormat": "TEXT", "textMaxObjectLen": 9, "charset": "ISO-8859-1"});
    let new = json!({
        "conf.spoolDir": "/in", "conf.dataFormat": "TEXT",
        "conf.dataFormatConfig.textMaxLineLen": 9, "conf.dataFormatConfig.charset": "ISO-8859-1",
    });
    let settings = import("directory", &new).settings;
    assert_eq!(import("directory", &old).settings, settings);
    let picked = ["directory", "order", "max_record_length", "charset", "lenient"].map(|name| &settings[name]);
    assert_eq!(json!(picked), json!(["/in", "lexicographical", 9, "iso-8859-1", true]));
}

#[test]
fn only_an_active_setting_is_unsupported() {
    let features = |stage_type, original| {
        import(stage_type, &original).unsupported.into_iter().map(|kept| kept.feature).collect::<Vec<_>>()
    };
    assert_eq!(features("local_fs", json!({"configs.dataFormat": "PROTOBUF"})), ["Data format PROTOBUF"]);
    let bzip2 = json!({"configs.dataFormat": "JSON", "configs.compression": "BZIP2"});
    assert_eq!(features("local_fs", bzip2), ["Writing BZIP2 compression"]);
    let registry = json!({"dataFormat": "AVRO", "avroSchemaSource": "REGISTRY"});
    assert_eq!(features("directory", registry), ["A schema registry"]);
    let japanese = json!({"dataFormat": "JSON", "charset": "Shift_JIS", "csvParser": "UNIVOCITY"});
    assert_eq!(features("directory", japanese), ["Charset Shift_JIS"]);
}

#[test]
fn markup_that_could_not_be_read_back_is_refused() {
    for (settings, field) in [("delimiter: '\"'", "delimiter"), ("quote: «", "quote"), ("quote: ''", "escape")] {
        let pipeline = lone_stage("local_fs", &format!("format: delimited\ndialect: custom\n{settings}"));
        assert_eq!(build("local_fs", &pipeline.stages[0].settings, &Context::default()).err().unwrap().field, field);
    }
}
