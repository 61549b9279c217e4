//! Geo IP, with databases of networks that are set aside for documentation.

mod mmdb;

use std::fs;

use millrace_model::Pipeline;
use millrace_stage::{Bounds, Json, json};
use millrace_trials::{Bench, stage};

use crate::{blamed, codes, example, through, with, without_retries};

const CITY: &str = "GeoLite2-City.mmdb";

fn lisbon() -> Json {
    json!({
        "city": {"names": {"en": "Lisbon", "pt": "Lisboa"}},
        "continent": {"names": {"en": "Europe"}},
        "country": {"iso_code": "PT", "names": {"en": "Portugal"}},
        "location": {"latitude": 38.75, "longitude": -9.25, "time_zone": "Europe/Lisbon"},
        "postal": {"code": "1100"},
        "subdivisions": [{"names": {"en": "Lisbon District"}}],
    })
}

/// With uploaded databases.
fn bench() -> Bench {
    let bench = crate::bench();
    let folder = bench.path().join("external/geoip");
    fs::create_dir_all(&folder).unwrap();
    let sweden = json!({"country": {"iso_code": "SE"}});
    let city = mmdb::database("GeoLite2-City", 6, &[("203.0.113.0/24", lisbon()), ("2001:db8::/32", sweden)]);
    fs::write(folder.join(CITY), city).unwrap();
    let provider = json!({
        "autonomous_system_number": 64_500, "autonomous_system_organization": "AS", "isp": "Net", "organization": "Org",
    });
    for (name, entry) in [
        ("ISP", provider),
        ("Anonymous-IP", json!({"is_anonymous": true, "is_tor_exit_node": true})),
        ("Domain", json!({"domain": "example.com"})),
        ("Connection-Type", json!({"connection_type": "Cellular"})),
    ] {
        let database = mmdb::database(&format!("GeoIP2-{name}"), 4, &[("203.0.113.0/25", entry)]);
        fs::write(folder.join(name), database).unwrap();
    }
    bench
}

fn finding(facts: &[&str], more: Json) -> Pipeline {
    let rows: Vec<_> =
        facts.iter().map(|it| json!({"address": "/ip", "fact": it, "field": format!("/{it}")})).collect();
    through(stage("geo_ip", with(json!({"databases": [CITY], "lookups": rows}), more)))
}

fn ran(pipeline: &Pipeline, addresses: Json) -> Bench {
    let bench = bench();
    bench.feed.add_json(addresses.as_array().unwrap().iter().map(|address| json!({"ip": address})));
    bench.run(pipeline);
    bench
}

#[test]
fn the_example_finds_a_city_in_a_run_and_in_a_preview() {
    let (bench, shown) = (bench(), example("geo_ip", json!({})));
    let pipeline = through(shown.stage);
    bench.feed.add_json(shown.input);
    bench.run(&pipeline);
    assert_eq!(bench.sink.values(), shown.output);
    assert_eq!(bench.preview(&pipeline).stages["geo_ip"].outputs[0][0].value, shown.output[0]);
}

#[test]
fn each_fact_comes_from_the_database_that_has_it() {
    let whole = with(lisbon(), json!({"traits": {"ip_address": "203.0.113.9"}}));
    let facts = json!({
        "continent_name": "Europe", "country_name": "Portugal", "region_name": "Lisbon District", "postal_code": "1100",
        "latitude": 38.75, "longitude": -9.25, "time_zone": "Europe/Lisbon", "city_full_json": whole.to_string(),
        "is_anonymous": true, "is_anonymous_vpn": false, "is_tor_exit_node": true, "connection_type": "Cellular",
        "autonomous_system_number": 64_500, "autonomous_system_org": "AS", "isp": "Net", "organization": "Org",
        "domain": "example.com", "domain_full_json": r#"{"domain":"example.com","ip_address":"203.0.113.9"}"#,
    });
    let names: Vec<_> = facts.as_object().unwrap().keys().map(String::as_str).collect();
    let all = json!({"databases": ["ISP", CITY, "Anonymous-IP", "Domain", "Connection-Type"]});
    let found = ran(&finding(&names, all), json!(["203.0.113.9"])).sink.views().remove(0);
    assert_eq!(found.value, with(facts.clone(), json!({"ip": "203.0.113.9"})));
    assert_eq!(found.types["/autonomous_system_number"], "INTEGER");
}

#[test]
fn a_database_is_known_by_its_own_type_and_a_new_edition_is_read_at_the_next_start() {
    let bench = bench();
    let write = |file: &str, database_type, entry| {
        fs::write(bench.path().join(file), mmdb::database(database_type, 4, &[("203.0.113.0/24", entry)])).unwrap();
    };
    write("a", "GeoIP2-Enterprise", lisbon());
    write("b", "GeoLite2-ASN", json!({"autonomous_system_number": 1}));
    let facts = ["city_name", "autonomous_system_number", "country_name"];
    for country in ["Before", "Afterwards"] {
        write("c", "GeoLite2-Country", json!({"country": {"names": {"en": country}}}));
        bench.feed.add_json([json!({"ip": "203.0.113.9"})]);
        bench.run(&finding(&facts, json!({"databases": ["a", "b", "c"]})));
        let found = bench.sink.values().pop().unwrap();
        assert_eq!(json!(facts.map(|fact| &found[fact])), json!(["Lisbon", 1, country]));
    }
}

#[test]
fn an_address_is_text_or_a_number_and_anything_else_is_an_error() {
    let good =
        json!([" 203.0.113.9 ", "::ffff:203.0.113.9", 3_405_803_785_u32, -889_163_511, "3405803785", "2001:db8::1"]);
    let found = ran(&finding(&["country_iso_code", "latitude"], json!({})), good).sink.views();
    let countries: Vec<_> = found.iter().map(|view| &view.value["country_iso_code"]).collect();
    assert_eq!(countries, ["PT", "PT", "PT", "PT", "PT", "SE"]);
    assert_eq!((&found[5].value["latitude"], &*found[5].types["/latitude"]), (&Json::Null, "DOUBLE"));

    let pipeline = finding(&["city_name"], json!({}));
    let bench = ran(&pipeline, json!(["10.0.0.1", "localhost", "203.0.113", 1_u64 << 32, [1], null]));
    bench.feed.add_json([json!({})]);
    bench.run(&pipeline);
    assert_eq!(codes(&bench), ["GEOIP_02", "GEOIP_06", "GEOIP_06", "GEOIP_06", "GEOIP_06", "GEOIP_13", "GEOIP_11"]);
}

#[test]
fn an_address_that_one_database_lacks_is_unknown_to_it_or_to_all() {
    for (must_be_in_all, known) in [(false, json!({"country_iso_code": "SE"})), (true, json!({}))] {
        let settings = json!({"databases": [CITY, "ISP"], "if_unknown": "ignore", "must_be_in_all": must_be_in_all});
        let bench = ran(&finding(&["country_iso_code", "isp"], settings), json!(["2001:db8::1"]));
        assert_eq!(bench.sink.values(), [with(known, json!({"ip": "2001:db8::1"}))]);
    }
}

#[test]
fn validation_blames_the_file_or_the_fact() {
    let bench = bench();
    fs::write(bench.path().join("notes"), "no database").unwrap();
    fs::write(bench.path().join("other"), mmdb::database("Weather", 4, &[("203.0.113.0/24", json!({}))])).unwrap();
    for (file, fault) in [
        ("absent", "databases[1] GEOIP_00"),
        ("external", "databases[1] GEOIP_00"),
        ("notes", "databases[1] GEOIP_01"),
        ("other", "databases[1] GEOIP_05"),
        ("Domain", "lookups[1].fact GEOIP_12"),
    ] {
        assert_eq!(blamed(&bench, &finding(&["city_name", "isp"], json!({"databases": [CITY, file]}))), fault);
    }
    let by_path = finding(&["isp"], json!({"databases": ["external/geoip/ISP"]}));
    assert!(bench.validate_explicitly(&by_path).is_valid());
    let mut launch = bench.launch(&by_path);
    launch.bounds = Bounds::new(bench.path(), &[], &[bench.path().join("external")]).unwrap();
    assert_eq!(bench.runtime.validate_explicitly(&launch).issues[0].code, "out_of_bounds");
}

#[test]
fn a_damaged_database_fails_the_run_and_blames_no_record() {
    let bench = bench();
    let damaged = mmdb::database("GeoIP2-City", 4, &[("203.0.113.0/24", json!({"city": {"names": {"en": 1.5}}}))]);
    fs::write(bench.path().join("damaged"), damaged).unwrap();
    bench.feed.add_json([json!({"ip": "203.0.113.9"})]);
    let ran = bench.try_run(&without_retries(finding(&["city_name"], json!({"databases": ["damaged"]}))));
    assert_eq!((&*ran.failure().code, ran.counts.records.error), ("GEOIP_01", 0));
}
