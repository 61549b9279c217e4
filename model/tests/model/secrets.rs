//! Finding secrets, and the addresses that they are bound to.

use millrace_model::Pipeline;
use millrace_model::secrets::{self, Address};

use crate::{catalog, pipeline};

const DOCUMENT: &str = "
parameters: {DB: db.test, LOGIN: s3cret-1, db_password: s3cret-2, COLOUR: red}
stages:
  - {id: plain, type: read, settings: {host: '${DB}', batch: 5, mode: login, key: 's3cret-${3'}}
  - {id: indirect, type: read, settings: {host: other.test, key: '${LOGIN}'}}
  - id: unknown
    type: x_Jdbc
    settings:
      conf.password: s3cret-4
      conf.usePassword: true
      conf.connectionString: 'jdbc:mysql://db.test/x?user=a&password=s3cret-5'
      conf.url: 'https://a:${db_password}@db.test/'
      headers: [{key: Authorization, value: s3cret-6}, {key: Accept, value: text/csv}]
    foreign: {label: JDBC, role: destination, source: {services: [{name: tls.keyStorePassword, value: s3cret-7}]}}
unsupported: [{feature: Webhooks, settings: {hooks: [{webhookUrl: 'https://a:s3cret-8@h.test', password: ''}]}}]
";

fn sealed(mut document: Pipeline) -> Pipeline {
    secrets::replace(&mut document, &catalog(), |slot| Some(secrets::reference(&slot.field)));
    document
}

fn address(document: &Pipeline, field: &str) -> Address {
    secrets::slots(document, &catalog()).into_iter().find(|slot| slot.field == field).unwrap().address
}

#[test]
fn every_secret_is_found_and_nothing_else() {
    let mut values: Vec<_> =
        secrets::slots(&pipeline(DOCUMENT), &catalog()).into_iter().map(|slot| slot.value).collect();
    values.retain(|value| value.contains("s3cret"));
    assert_eq!(values.len(), 8);
    assert_eq!(secrets::slots(&pipeline(DOCUMENT), &catalog()).len(), 8);
    assert!(!sealed(pipeline(DOCUMENT)).to_yaml().contains("s3cret"));
}

#[test]
fn a_password_that_only_looks_like_an_expression_is_sealed() {
    for (key, is_secret) in [("pa${x}ss", true), ("${x}1", true), ("Bearer ${LOGIN}", false), ("${UNDEFINED}", false)] {
        let document = pipeline(&DOCUMENT.replace("s3cret-${3", key));
        assert_eq!(secrets::slots(&document, &catalog()).iter().any(|slot| slot.value == key), is_secret, "{key}");
    }
}

#[test]
fn sealing_and_a_trip_through_yaml_change_no_address() {
    let addresses = |document: &Pipeline| -> Vec<_> {
        secrets::slots(document, &catalog()).into_iter().map(|slot| (slot.field, slot.address)).collect()
    };
    let stored = Pipeline::from_text(&sealed(pipeline(DOCUMENT)).to_yaml()).unwrap();
    assert_eq!(addresses(&stored), addresses(&pipeline(DOCUMENT)));
}

#[test]
fn an_address_follows_the_host_and_its_parameters_but_no_other_setting() {
    let changes = |from: &str, to: &str, field: &str| {
        address(&pipeline(&DOCUMENT.replace(from, to)), field) != address(&pipeline(DOCUMENT), field)
    };
    assert!(changes("host: '${DB}'", "host: evil.test", "key"));
    assert!(changes("DB: db.test", "DB: evil.test", "key"));
    assert!(changes("other.test", "evil.test", "parameters.LOGIN"));
    assert!(changes("batch: 5", "batch: '${LOGIN}'", "parameters.LOGIN"));
    assert!(!changes("batch: 5", "batch: 6", "key"));
    assert!(!changes("id: plain", "id: copy", "key"));
    let copied = "  - {id: copy, type: read, settings: {host: other.test, key: '${LOGIN}'}}\n  - id: unknown";
    assert!(!changes("  - id: unknown", copied, "parameters.LOGIN"));
    assert!(!changes("COLOUR: red", "COLOUR: blue", "key"));
}

#[test]
fn a_url_gives_up_only_its_password_and_its_host_binds_every_secret_of_the_stage() {
    let stored = sealed(pipeline(DOCUMENT)).to_yaml();
    assert!(stored.contains("jdbc:mysql://db.test/x?user=a&password=millrace-secret:"), "{stored}");
    let (before, moved) =
        (Pipeline::from_text(&stored).unwrap(), stored.replace("mysql://db.test", "mysql://evil.test"));
    let moved = Pipeline::from_text(&moved).unwrap();
    for field in ["conf.password", "conf.connectionString"] {
        assert_ne!(address(&moved, field), address(&before, field));
    }
}

#[test]
fn a_password_is_found_also_in_an_address_that_no_driver_would_take() {
    for (address, password) in [
        ("postgresql://loader:Raw/one8@db.test/x?user=a@b", Some("Raw/one8")),
        ("postgresql://loader:Ra?w;13@db.test/x", Some("Ra?w;13")),
        ("host=db.test user=loader password=plain5", Some("plain5")),
        ("Server=db.test;Pwd=plain6", Some("plain6")),
        ("jdbc:oracle:thin:scott/ti@ger7@//db.test:1521/x", Some("ti@ger7")),
        ("jdbc:oracle:thin:@//db.test:1521/x", None),
        ("https://db.test:8443/people/ann@example.test", None),
        ("https://[::1]/people/ann@example.test", None),
        ("https://db.test:${PORT}/people/ann@example.test", None),
        ("UPDATE people SET password=digest WHERE host=1", None),
    ] {
        let document = pipeline(&format!("stages: [{{id: it, type: other, settings: {{url: '{address}'}}}}]"));
        let found: Vec<_> = secrets::slots(&document, &catalog()).into_iter().map(|slot| slot.value).collect();
        assert_eq!(found, Vec::from_iter(password), "{address}");
    }
}

const HOST: &str = "
parameters: {Db_01_DB: db.test, Db_01_LOGIN: s3cret-1}
stages:
  - id: box
    type: fragment
    fragment:
      prefix: Db_01_
      document:
        format: 1
        name: Db
        kind: fragment
        parameters: {DB: db.test, LOGIN: s3cret-1}
        stages:
          - {id: plain, type: read, settings: {host: '${DB}', key: s3cret-2}}
          - {id: indirect, type: read, settings: {host: '${DB}', key: '${LOGIN}'}}
test_origin: {id: test_origin, type: read, settings: {host: db.test, key: s3cret-3}}
";

#[test]
fn a_fragments_secrets_work_in_a_box_until_the_host_points_it_elsewhere() {
    let host = pipeline(HOST);
    assert!(!sealed(host.clone()).to_yaml().contains("s3cret"));
    let fragment = &host.stages[0].fragment.as_ref().unwrap().document;
    let moved = pipeline(&HOST.replace("Db_01_DB: db.test", "Db_01_DB: evil.test"));
    for (outside, inside) in [("fragment.plain.key", "key"), ("parameters.Db_01_LOGIN", "parameters.LOGIN")] {
        assert_eq!(address(&host, outside), address(fragment, inside));
        assert_ne!(address(&moved, outside), address(fragment, inside));
    }
    let falls_back = pipeline(&HOST.replace("Db_01_DB: db.test, Db_01_LOGIN: s3cret-1", "Db_01_DB: evil.test"));
    assert_ne!(address(&falls_back, "fragment.parameters.LOGIN"), address(fragment, "parameters.LOGIN"));
}

#[test]
fn a_secret_cannot_be_read_through_another_parameter() {
    let aliased = DOCUMENT.replace("COLOUR: red", "COLOUR: '${LOGIN}'").replace("batch: 5", "batch: '${COLOUR}'");
    assert_ne!(address(&pipeline(&aliased), "parameters.LOGIN"), address(&pipeline(DOCUMENT), "parameters.LOGIN"));
}

#[test]
fn a_secret_cannot_be_read_out_by_the_stage_that_it_was_saved_for() {
    let changes = |to: &str| {
        let changed = pipeline(&DOCUMENT.replace("key: '${LOGIN}'", to));
        address(&changed, "parameters.LOGIN") != address(&pipeline(DOCUMENT), "parameters.LOGIN")
    };
    assert!(changes("key: '${LOGIN}', batch: '${LOGIN}'") && changes("key: '${LOGIN + 1}'"));
    assert!(!changes("key: '${LOGIN}', batch: 7"));
    let through_alias = pipeline(&DOCUMENT.replace("COLOUR: red", "COLOUR: '${LOGIN + 1}'"));
    assert_ne!(address(&through_alias, "parameters.LOGIN"), address(&pipeline(DOCUMENT), "parameters.LOGIN"));

    let mut moved = sealed(pipeline(DOCUMENT));
    let reference = moved.stages[0].settings["key"].clone();
    moved.stages[0].settings.insert("batch".to_owned(), reference);
    assert_ne!(address(&moved, "batch"), address(&moved, "key"));
}
