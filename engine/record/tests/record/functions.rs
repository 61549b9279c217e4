//! The functions, where the shared cases leave them untried.

use std::collections::HashSet;
use std::sync::Arc;

use millrace_model::Scope;
use millrace_record::expression::{self, Environment, Expression, Facts, Job};
use millrace_record::{ErrorDetails, Header, Record, Source, Value, java};
use serde_json::json;

use crate::{lenient, path, record, text};

/// Each case is calls separated by ` ; `, and their results separated by `|`.
fn assert_results(environment: &Environment, record: &Record, cases: &[(&str, &str)]) {
    for (calls, expected) in cases {
        let template = format!("${{{}}}", calls.replace(" ; ", "}|${"));
        assert_eq!(text(&template, environment, record).as_deref(), Ok(*expected), "{calls}");
    }
}

#[test]
fn text_functions() {
    let cases = [
        (
            "str:length('a🔑') ; str:indexOf('🔑a', 'a') ; str:substring('a🔑b', 1, 3) ; str:truncate('🔑', 1)",
            "3|2|🔑|?",
        ),
        ("str:toLower('ÀB') ; str:isNullOrEmpty(null) ; str:isNullOrEmpty(' ')", "àb|true|false"),
        ("str:contains('abc', 'b') ; str:startsWith('abc', 'b') ; str:endsWith('abc', 'c')", "true|false|true"),
        ("str:regExCapture('a', 'b', 0) == null ; str:matches('aa', record:value('/regex'))", "true|true"),
        ("str:replace('ab', '', '-') ; map:join(str:splitKV('b=1=2& a=', '&', '='), ',', ':')", "-a-b-|a:,b:1=2"),
        ("str:urlDecode('é+caf%E9', 'ISO-8859-1') ; str:urlEncode('%20', 'UTF-8')", "é café|%2520"),
        ("str:escapeXML11('\u{1}\u{7f}<') ; str:unescapeXML('&lt;&#65;&#x42;&nbsp;&')", "&#1;&#127;&lt;|<AB&nbsp;&"),
        (r"str:unescapeJava('\\101\\uD83D\\uDD11\\\\\\q\\')", r"A🔑\q"),
        ("base64:encodeBytes(base64:decodeBytes('AP/+'), true) ; base64:decodeString('6Q', 'latin1')", "AP_-|é"),
        ("file:fileExtension('a.b/c.gz') ; file:parentPath('/a') ; file:pathElement('/a', -2) == null", "gz|/|true"),
        ("math:floor('-1.5') ; math:round(-2.5) ; math:min(2.0, -1.0) ; math:min('3', 4)", "-2.0|-2|-1.0|3"),
        ("length(null) ; length(str:split('a,b', ',')) ; isEmptyList(emptyList())", "-1|2|true"),
    ];
    assert_results(&lenient(), &record(json!({"regex": "a+"})), &cases);

    for call in ["str:truncate('a', -1)", "str:urlDecode('%4', 'UTF-8')", "str:regExCapture('a', 'a', 1)", "size('a')"]
    {
        assert!(text(&format!("${{{call}}}"), &lenient(), &Record::new(1)).is_err(), "{call}");
    }
}

#[test]
fn text_cannot_grow_without_end() {
    let input = Record::new("a".repeat(10_000));
    let squared = text("${str:replace(record:value('/'), 'a', record:value('/'))}", &lenient(), &input);
    assert!(squared.unwrap_err().contains("64 MiB"));
}

#[test]
fn time_functions_use_the_environments_zone() {
    let environment = Environment { time_zone: java::time_zone("Asia/Tokyo").unwrap(), ..lenient() };
    let input = Record::new(Value::Date(1_563_807_845_067));
    let cases = [
        ("time:dateTimeToMilliseconds(time:trimTime(record:value('/')))", "1563807600067"),
        ("time:extractLongFromDate(record:value('/'), 'yyyy-MM-dd') ; time:timeZoneOffset('')", "20190723|32400000"),
        ("time:extractStringFromDateTZ(record:value('/'), 'PST', 'HH z')", "08 PDT"),
        ("time:extractStringFromDate(null, 'HH') ; time:now() > record:value('/')", "|true"),
    ];
    assert_results(&environment, &input, &cases);
}

#[test]
fn header_functions() {
    let attributes = [("sdc.event.type", "done"), ("sdc.event.version", "1"), ("sdc.event.creation_timestamp", "9")];
    let attributes = attributes.into_iter().map(|(name, value)| (name, value.into())).collect();
    let source = Source {
        name: "f".into(),
        creator: "in".into(),
        attributes,
        position_attribute: Some("offset"),
        ..Source::default()
    };
    let mut input = Record::with_header(1.into(), Header::new(Arc::new(source), 12));
    input.set_field_attribute(&path("/"), "unit", "kg");
    let cases = [
        ("record:id() ; record:creator() ; record:exists('/') ; record:exists('/a')", "f::12|in|true|false"),
        ("record:attribute('offset') ; record:attributeOrDefault('x', 5)", "12|5"),
        ("record:fieldAttribute('/', 'unit') ; record:fieldAttributeOrDefault('/', 'x', 'y')", "kg|y"),
        ("record:eventType() ; record:eventVersion() ; record:eventCreation()", "done|1|9"),
        ("record:errorCode() == null ; record:errorTime() == null", "true|true"),
    ];
    assert_results(&lenient(), &input, &cases);

    let [code, message, stage, stage_label, engine_id, pipeline] = ["c", "m", "s", "l", "e", "p"].map(String::from);
    let (job_id, job_name) = (Some("j".into()), Some("n".into()));
    let details = ErrorDetails { code, message, stage, stage_label, engine_id, pipeline, job_id, job_name, time: 7 };
    input.header.set_error(details);
    let cases = [
        ("record:errorCode() ; record:errorMessage() ; record:errorStage() ; record:errorStageLabel()", "c|m|s|l"),
        ("record:errorCollectorId() ; record:errorPipeline() ; record:errorTime()", "e|p|7"),
        ("record:errorJobId() ; record:errorJobName() ; record:errorStackTrace()", "j|n|"),
    ];
    assert_results(&lenient(), &input, &cases);
}

#[test]
fn delimited_functions() {
    let input = record(json!([{"header": "a", "value": "1"}, {"value": "2"}, {"header": "a", "value": "3"}]));
    let cases = [
        ("record:dValue('a') ; record:dExists('b') ; record:dValueAt(1) ; record:dValueAt(-1)", "1|false|2|"),
        (
            "record:dIndex('a') ; record:dIndex('b') ; record:dIsDupHeader('a') ; record:dHasDupHeaders()",
            "0|-1|true|true",
        ),
        ("record:dToMap()", "{a=Field[STRING:3], 1=Field[STRING:2]}"),
    ];
    assert_results(&lenient(), &input, &cases);
}

#[test]
fn collection_functions() {
    let cases = [
        (
            "collection:size(record:value('/')) ; collection:size(null) ; collection:get(record:value('/'), 1).value",
            "4|0|7",
        ),
        (
            "collection:get(record:value('/'), 4) ; collection:get(record:value('/'), -1) ; collection:get(null, 0)",
            "||",
        ),
        ("collection:contains(record:value('/'), 7) ; collection:contains(record:value('/'), '7')", "true|false"),
        ("list:join(collection:filterByRegExp(record:value('/'), 'e[al]'), ',')", "tea,eel"),
    ];
    assert_results(&lenient(), &record(json!(["tea", 7, null, "eel"])), &cases);
}

#[test]
fn an_avro_datum_is_decoded_or_refused() {
    let schema = json!({"type": "record", "name": "Key", "fields": [
        {"name": "id", "type": "long"}, {"name": "tag", "type": ["null", "string"]},
    ]});
    let decoded = |bytes: &[u8]| {
        let mut input = Record::new(Value::ByteArray(bytes.to_vec()));
        input.header.set_attribute("schema", schema.to_string());
        let call = "avro:decode(record:attribute('schema'), record:value('/'))";
        text(&format!("${{{call}.id}} ${{{call}.tag}}"), &lenient(), &input)
    };
    assert_eq!(decoded(b"\x54\x02\x06tea").as_deref(), Ok("42 tea"));
    assert!(decoded(b"\x54\x08").unwrap_err().contains("do not fit"));
}

#[test]
fn run_functions() {
    let [pipeline_id, pipeline_title, pipeline_version, user, engine_id, host_name] =
        ["id", "title", "3", "user", "engine", "host"].map(String::from);
    let job = Some(Job { id: "j".into(), name: "n".into(), user: "u".into(), start_time: 1 });
    let timed = Facts { start_time: 2, job, ..Facts::default() };
    let facts = Facts { pipeline_id, pipeline_title, pipeline_version, user, engine_id, host_name, ..timed };
    let cases = [
        (
            "pipeline:id() ; pipeline:name() ; pipeline:title() ; pipeline:version() ; pipeline:user()",
            "id|id|title|3|user",
        ),
        ("job:id() ; job:name() ; job:user() ; job:startTime() < pipeline:startTime()", "j|n|u|true"),
        (
            "sdc:id() ; sdc:hostname() ; runtime:availableProcessors() > 0 ; jvm:maxMemoryMB() > 99",
            "engine|host|true|true",
        ),
    ];
    let input = Record::new(1);
    assert_results(&Environment { facts: Arc::new(facts), ..lenient() }, &input, &cases);
    assert_results(&lenient(), &input, &[("job:id() ; pipeline:version()", "UNDEFINED|UNDEFINED")]);

    let uuid = Expression::compile("${uuid:uuid()}", &lenient(), Scope::Record).unwrap();
    assert_ne!(uuid.evaluate(&input), uuid.evaluate(&input));
}

#[test]
fn each_name_is_declared_once() {
    let mut seen = HashSet::new();
    let supported = expression::functions().into_iter().map(|function| function.name);
    for name in supported.chain(expression::unsupported_functions()) {
        assert!(!name.is_empty() && seen.insert(name.clone()), "{name:?}");
    }
}
