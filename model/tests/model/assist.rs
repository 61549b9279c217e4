//! Colours, faults and completions of a setting's text, and renaming a parameter.

use millrace_model::assist::{
    Assistant, Completion, Ink, MAX_COMPLETIONS, RenameRefusal, Source, Syntax, byte_offset, runs, utf16_offset,
};
use millrace_model::{Catalog, Parameters, Scope, validate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::pipeline;

mod yaml;

const RECORD: Syntax = Syntax::Template(Scope::Record);
const START: Syntax = Syntax::Template(Scope::Start);

fn catalog() -> Catalog {
    let function = |name: &str, parameters: &[&str], scope: &str| {
        let function = json!({ "name": name, "parameters": parameters, "summary": "Does it.", "scope": scope });
        serde_json::from_value(function).unwrap()
    };
    let functions = vec![
        function("record:value", &["path"], "record"),
        function("record:valueOrDefault", &["path", "default"], "record"),
        function("str:trim", &["text"], "start"),
        function("file:fileName", &["path"], "start"),
        function("f:type", &[], "field"),
    ];
    Catalog { functions, ..crate::catalog() }
}

fn with_assistant<T>(syntax: Syntax, ask: impl FnOnce(Assistant) -> T) -> T {
    let parameters = [("RATE", "3"), ("DB_PASSWORD", "hunter2"), ("odd.name", "")];
    let parameters: Parameters = parameters.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    ask(Assistant { syntax, catalog: &catalog(), parameters: &parameters })
}

fn fields() -> Vec<(String, String)> {
    let fields = [("/fare", "DOUBLE"), ("/trip/größe", "LONG"), ("/'unit rate'", "STRING")];
    fields.map(|(path, kind)| (path.to_owned(), kind.to_owned())).into()
}

/// `¦` marks the caret.
fn completions(syntax: Syntax, marked: &str, asked: bool) -> Vec<Completion> {
    let (text, caret) = (marked.replace('¦', ""), marked.find('¦').unwrap());
    with_assistant(syntax, |assistant| assistant.completions(&text, caret, &fields(), asked))
}

fn labels(syntax: Syntax, marked: &str, asked: bool) -> Vec<String> {
    completions(syntax, marked, asked).into_iter().map(|completion| completion.label).collect()
}

/// The stretches that are underlined.
fn underlined(syntax: Syntax, text: &str) -> Vec<String> {
    let runs = runs(text, &with_assistant(syntax, |assistant| assistant.faults(text)));
    let stretches = runs.chunk_by(|left, right| left.is_faulty == right.is_faulty).filter(|runs| runs[0].is_faulty);
    stretches.map(|runs| runs.iter().map(|run| &*run.text).collect()).collect()
}

#[test]
fn what_is_offered_follows_the_scope_and_the_place() {
    let paths = ["/fare", "/trip/größe", "/'unit rate'"];
    for (syntax, marked, expected) in [
        (START, "${¦", &["RATE", "DB_PASSWORD", "str:trim", "file:fileName", "HOURS"][..]),
        (START, "${rec¦", &[]),
        (RECORD, "${hou¦", &[]),
        (RECORD, "${1 + record:val¦", &["record:value", "record:valueOrDefault"]),
        (RECORD, "${tri¦}", &["/trip/größe", "str:trim"]),
        (RECORD, "${a ? b:ra¦}", &["RATE"]),
        (RECORD, "${record:value('¦')}", &paths),
        (RECORD, "${record:value(\"/trip/GRÖ¦", &["/trip/größe"]),
        (RECORD, "${record:valueOrDefault('/fare', '¦')}", &[]),
        (RECORD, "${file:fileName('/¦')}", &[]),
        (Syntax::Path, "¦", &paths),
        (Syntax::Path, "rat¦", &["/'unit rate'"]),
        (Syntax::Path, "/unit r¦", &["/'unit rate'"]),
        (Syntax::Path, "/*[${f:¦", &["f:type"]),
        (Syntax::Path, "/${f:t¦", &[]),
        (Syntax::Loose, "{\"a\": 1}\n${RA¦", &["RATE"]),
    ] {
        assert_eq!(labels(syntax, marked, false), expected, "{marked}");
    }
}

#[test]
fn nothing_is_offered_unasked_where_it_would_be_in_the_way() {
    for marked in ["rec¦", "${RATE}¦", "${RATE + ¦", "${RATE¦}", "${record:value('/fare¦')}", "${1 + ord¦"] {
        assert_eq!(labels(RECORD, marked, false), [""; 0], "{marked}");
        assert_ne!(labels(RECORD, marked, true), [""; 0], "{marked}");
    }
    for marked in ["${RATE d¦", "${RATE.r¦", "${'a' ¦", "${1¦", "${record:value('/a')¦"] {
        assert_eq!(labels(RECORD, marked, true), [""; 0], "{marked}");
    }
}

#[test]
fn a_completion_replaces_the_word_and_leaves_the_caret_where_typing_goes_on() {
    for (syntax, marked, label, expected) in [
        (RECORD, "é${record:v¦}", "record:value", "é${record:value('¦')}"),
        (RECORD, "${str:t¦rum(RATE)}", "str:trim", "${str:trim¦(RATE)}"),
        (START, "${tr¦", "str:trim", "${str:trim(¦)"),
        (Syntax::Template(Scope::Field), "${ty¦", "f:type", "${f:type()¦"),
        (RECORD, "${far¦ > 1}", "/fare", "${record:value('/fare')¦ > 1}"),
        (RECORD, "${record:value('/t¦ip') > 1}", "/trip/größe", "${record:value('/trip/größe')¦ > 1}"),
        (RECORD, "${record:valueOrDefault('¦')}", "/fare", "${record:valueOrDefault('/fare'¦)}"),
        (
            RECORD,
            "${record:value('/f¦) > record:value('/b')}",
            "/fare",
            "${record:value('/fare')¦ > record:value('/b')}",
        ),
        (RECORD, "${record:value('unit¦", "/'unit rate'", "${record:value(\"/'unit rate'\"¦"),
        (RECORD, "${record:value(\"unit¦", "/'unit rate'", "${record:value(\"/'unit rate'\"¦"),
        (START, "/data/¦/in", "RATE", "/data/${RATE}¦/in"),
        (START, "¦", "str:trim", "${str:trim(¦)}"),
        (Syntax::Path, "/f¦oo", "/fare", "/fare¦"),
    ] {
        let chosen = completions(syntax, marked, true).into_iter().find(|found| found.label == label).expect(marked);
        let mut text = marked.replace('¦', "");
        text.replace_range(chosen.span.clone(), &chosen.text);
        text.insert(chosen.span.start + chosen.caret, '¦');
        assert_eq!(text, expected);
    }
}

#[test]
fn completions_tell_signatures_types_and_defaults_but_no_secret() {
    let all = completions(RECORD, "${¦", true);
    let told = |label: &str| {
        let found = all.iter().find(|found| found.label == label).unwrap();
        (found.source, &*found.detail, &*found.summary)
    };
    assert_eq!(told("record:valueOrDefault"), (Source::Function, "(path, default)", "Does it."));
    assert_eq!(told("/fare"), (Source::Field, "DOUBLE", ""));
    assert_eq!(told("RATE"), (Source::Parameter, "", "A parameter. By default: 3"));
    assert_eq!(told("DB_PASSWORD"), (Source::Parameter, "", "A parameter."));

    let wide: Vec<_> = (0..5000).map(|number| (format!("/c{number}"), "LONG".to_owned())).collect();
    let offered = |typed: &str| with_assistant(Syntax::Path, |it| it.completions(typed, typed.len(), &wide, true));
    assert_eq!(offered("").len(), MAX_COMPLETIONS);
    assert_eq!(offered("4999")[0].label, "/c4999");
}

#[test]
fn the_open_call_is_the_innermost() {
    for (marked, expected) in [
        ("${record:valueOrDefault('a,b', (1 + ¦", Some(("record:valueOrDefault", 1))),
        ("${record:valueOrDefault(str:trim(¦", Some(("str:trim", 0))),
        ("${record:valueOrDefault(str:trim(a)¦, b)}", Some(("record:valueOrDefault", 0))),
        ("${str:trim¦(a)}", None),
        ("${str:trim(a} ¦", None),
    ] {
        let (text, caret) = (marked.replace('¦', ""), marked.find('¦').unwrap());
        let call = with_assistant(RECORD, |assistant| assistant.call_at(&text, caret));
        assert_eq!(call.as_ref().map(|call| (&*call.function.name, call.argument)), expected, "{marked}");
    }
}

#[test]
fn exactly_the_fault_is_underlined() {
    for (syntax, text, expected) in [
        (RECORD, "😀é ${größe + str:trim(RATE) + str:trum(1)}", &["größe", "str:trum"][..]),
        (RECORD, "${'ü' = 1}", &["="]),
        (RECORD, r"${'é\d'}", &[r"\d"]),
        (RECORD, "${RATE × ", &["×"]),
        (RECORD, "${RATE + ", &["+"]),
        (RECORD, "a ${RATE", &["${RATE"]),
        (RECORD, "${str:trim()} ${HOURS} ${vault:read('a')}", &["str:trim", "HOURS", "vault:read"]),
        (START, "${record:value('/a')}", &["record:value"]),
        (Syntax::Path, "fare", &["fare"]),
        (Syntax::Path, "/*[${f:type() = 1}]", &["="]),
        (Syntax::Path, "/*[${f:type() == 1}]", &[]),
        (Syntax::Loose, "${a = b}", &[]),
    ] {
        assert_eq!(underlined(syntax, text), expected, "{text}");
    }
}

#[test]
fn validation_reports_what_is_underlined_and_each_thing_once() {
    let text = "${nope + nope + str:trum(1)}";
    let stages = format!(
        "stages: [{{id: in, type: read, settings: {{host: '{text}'}}}}, {{id: out, type: write, inputs: [in]}}]"
    );
    let reported: Vec<_> = validate(&pipeline(&stages), &catalog()).issues.into_iter().map(|it| it.message).collect();
    let faults = with_assistant(START, |assistant| assistant.faults(text));
    assert_eq!(faults.len(), 3);
    assert_eq!(reported, [faults[0].message.clone(), faults[2].message.clone()]);
}

#[test]
fn each_kind_of_thing_has_its_colour() {
    let runs = runs("x${f(A,'}')>1}'", &[]);
    let inks: Vec<_> = runs.iter().map(|run| (&*run.text, run.ink)).collect();
    #[rustfmt::skip]
    assert_eq!(inks, [
        ("x", Ink::Plain), ("${", Ink::Brace), ("f", Ink::Function), ("(", Ink::Punctuation), ("A", Ink::Name),
        (",", Ink::Punctuation), ("'}'", Ink::Quoted), (")>", Ink::Punctuation), ("1", Ink::Constant),
        ("}", Ink::Brace), ("'", Ink::Plain),
    ]);
}

#[test]
fn carets_convert_between_the_browser_and_the_text() {
    let text = "aé😀z";
    assert_eq!([0, 1, 2, 3, 4, 5, 99].map(|units| byte_offset(text, units)), [0, 1, 3, 7, 7, 8, 8]);
    assert_eq!([0, 1, 3, 7, 8].map(|bytes| utf16_offset(text, bytes)), [0, 1, 2, 4, 5]);
}

const WITH_PARAMETERS: &str = r#"
parameters: {HOST: db, URL: 'x://${HOST}', F_LIMIT: '1'}
test_origin: {id: test_origin, type: read, settings: {host: '${HOST}'}}
rules: [{id: r, kind: metric, condition: '${HOST > 1}'}]
stages:
  - {id: in, type: read, settings: {host: "HOST ${HOST} ${str:trim('HOST')} ${URL.HOST} ${HOSTS} ${HOST}"}}
  - {id: split, type: route, preconditions: ['${HOST}'], settings: {routes: [{output: '1', condition: '${HOST}'}]}}
  - id: box
    type: fragment
    name: Cleaning
    fragment: {prefix: F_, document: {format: 1, name: F, parameters: {LIMIT: '${HOST}'}}}
"#;

#[test]
fn renaming_a_parameter_rewrites_its_uses_and_nothing_else() {
    let mut renamed = pipeline(WITH_PARAMETERS);
    let uses = renamed.parameter_uses();
    let places = |name: &str| -> Vec<_> {
        let own = uses.iter().filter(|found| found.parameter == name);
        own.map(|found| format!("{} {}", found.stage.as_deref().unwrap_or("-"), found.field)).collect()
    };
    let own = ["- parameters.URL", "- rules[0].condition", "- test_origin.host"];
    assert_eq!(places("HOST"), [own, ["in host", "split preconditions[0]", "split routes[0].condition"]].concat());
    assert_eq!(places("F_LIMIT"), ["box parameters.F_LIMIT"]);

    renamed.rename_parameter("HOST", "GRÖSSE").unwrap();
    let expected = WITH_PARAMETERS.replace("{HOST}", "{GRÖSSE}").replace("{HOST:", "{GRÖSSE:");
    let expected = expected.replace("{HOST >", "{GRÖSSE >").replace("LIMIT: '${GRÖSSE}'", "LIMIT: '${HOST}'");
    assert_eq!(renamed.to_yaml(), pipeline(&expected).to_yaml());
}

#[test]
fn a_renaming_that_would_break_the_pipeline_is_refused() {
    let mut kept = pipeline(WITH_PARAMETERS);
    assert_eq!(kept.rename_parameter("HOST", "URL"), Err(RenameRefusal::Taken("URL".into())));
    assert_eq!(kept.rename_parameter("F_LIMIT", "LIMIT"), Err(RenameRefusal::OfFragment("Cleaning".into())));
    for name in ["", "my host", "1st", "empty", "a.b", " a"] {
        assert_eq!(kept.rename_parameter("HOST", name), Err(RenameRefusal::NotAName(name.into())));
    }
    assert_eq!(kept, pipeline(WITH_PARAMETERS));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_coloured_whole_and_completed_at_any_caret(
        text in r#"(\$\{|record:value\(|str:|[ }()\[\],.:'"\\/=1aé😀\u{a0}]){0,12}"#,
        syntax in prop::sample::select(vec![RECORD, START, Syntax::Path]),
    ) {
        with_assistant(syntax, |assistant| {
            assert_eq!(runs(&text, &assistant.faults(&text)).into_iter().map(|run| run.text).collect::<String>(), text);
            for caret in (0..=text.len()).filter(|at| text.is_char_boundary(*at)) {
                assert_eq!(byte_offset(&text, utf16_offset(&text, caret)), caret);
                for completion in assistant.completions(&text, caret, &fields(), true) {
                    let mut completed = text.clone();
                    completed.replace_range(completion.span.clone(), &completion.text);
                    assert!(completed.is_char_boundary(completion.span.start + completion.caret));
                }
            }
        });
    }
}

#[test]
fn columns_are_completed_whole_in_their_setting_and_as_words_in_sql() {
    let columns = ["city", "\"Unit Price\"", "left.id", "right.id"].map(|name| (name.to_owned(), "INT".to_owned()));
    for (syntax, marked, expected) in [
        (Syntax::Column, "ity¦x", &["city"][..]),
        (Syntax::Sql, "upper(ci¦) > 1", &["upper(city) > 1"]),
        (Syntax::Sql, "2 * un¦", &["2 * \"Unit Price\""]),
        (Syntax::Sql, "2 * \"Unit P¦\" + 1", &["2 * \"Unit Price\" + 1"]),
        (Syntax::Sql, "i¦", &["left.id", "right.id"]),
        (Syntax::Sql, "left.id = right.¦", &["left.id = right.id"]),
        (Syntax::Sql, "city = 'ci¦", &[]),
        (Syntax::Sql, "city > ¦", &[]),
        (Syntax::Sql, "city > ${RA¦}", &["city > ${RATE}"]),
    ] {
        let (text, caret) = (marked.replace('¦', ""), marked.find('¦').unwrap());
        let found = with_assistant(syntax, |assistant| assistant.completions(&text, caret, &columns, false));
        let applied = |it: Completion| [&text[..it.span.start], &it.text, &text[it.span.end..]].concat();
        assert_eq!(found.into_iter().map(applied).collect::<Vec<_>>(), expected, "{marked}");
    }
}
