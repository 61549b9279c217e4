//! Pipelines that StreamSets has published, which are not ours to keep. MILLRACE_EXPORTS names their folder.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::files::data_files;
use crate::{Answer, Backend, Site, answer, loading, sorted};

fn published(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MILLRACE_EXPORTS").expect("MILLRACE_EXPORTS names the folder of exports"))
        .join(path)
}

fn run(site: &Site, export: &str, parameters: &[(&str, &str)]) -> Answer {
    let setting = |name: &str| site.settings[name].as_str().unwrap_or_default();
    let url = format!("{}/;token={}", setting("url"), setting("token"));
    let of_snowflake = [
        ("SNOWFLAKE_ACCOUNT_URL", setting("account")),
        ("SNOWFLAKE_DATABASE", &site.schema),
        ("SNOWFLAKE_USER", "tester"),
        ("SNOWFLAKE_PASSWORD", "s3cret"),
    ];
    let place = if site.is_spark() { &[("SPARK_URL", url.as_str())][..] } else { &of_snowflake };
    let mut command = site.millrace();
    command.arg("run").arg(published(export)).args(["--json", "--until-idle"]);
    answer(command.args(place.iter().chain(parameters).map(|(name, value)| format!("--param={name}={value}"))))
}

fn only_file(site: &Site, folder: &str) -> String {
    let [file] = &data_files(site, folder)[..] else { panic!("{folder} has not one file") };
    fs::read_to_string(file).unwrap()
}

#[test]
#[ignore = "it needs the exports"]
fn the_dimensions_give_their_rows_on_sail_and_spark() {
    for site in [Backend::Sail, Backend::Spark].map(Site::on) {
        run(
            &site,
            "streamsets__pipeline-library/slowly-changing-dimension-type-2.json",
            &[("OUTPUT_FILE_FOLDER", "two")],
        )
        .counts();
        assert!(
            only_file(&site, "two")
                .lines()
                .eq(fs::read_to_string(published("data/scd/published-type2.csv")).unwrap().lines())
        );
        run(&site, "streamsets__pipeline-library/tx-scd-type1.json", &[("output_file_directory", "one")]).counts();
        let rows = sorted(only_file(&site, "one").lines().skip(1).map(str::to_owned).collect());
        let column = |at| rows.iter().map(|row| row.split(',').nth(at).unwrap()).collect::<Vec<_>>().join(" ");
        assert_eq!(column(0), "1 10 2 3 4 5 6 7 8");
        assert_eq!(column(4), "East Central East Central Central SouthWest SouthWest NorthWest Mexico");
        assert!(rows[5].contains("303-555-6565"));
    }
}

#[test]
#[ignore = "it needs the exports"]
fn the_retail_inventory_gives_its_rows_on_sail_and_spark() {
    for site in [Backend::Sail, Backend::Spark].map(Site::on) {
        let mut archive = zip::ZipArchive::new(fs::File::open(published("data/retail/Data.zip")).unwrap()).unwrap();
        archive.extract_unwrapped_root_dir(site.path("in"), zip::read::root_dir_common_filter).unwrap();
        let export = "streamsets__pipeline-library/tx-retail-inventory-join-agg-repartition.json";
        assert_eq!(
            run(&site, export, &[("origin_directory", "in"), ("destination_directory", "out")]).counts(),
            (10_003, 10_046)
        );
        let ids = site.preview(
            "stages:
- {id: read, type: file_origin, settings: {path: out/ids}}
- {id: it, type: sql_query, inputs: [read], settings: {query: \"SELECT COUNT(*) a, COUNT(city) b, COUNT(DISTINCT incID) c,
    COUNT_IF(concatID = order_date_time || '_' || product_id) d FROM $table\"}}",
        );
        assert_eq!(crate::lines(&ids["stages"]["it"]["outputs"][0]), ["10000,1697,10000,10000"]);
        assert_eq!(data_files(&site, "out/ids").len(), 3);
        for (name, key) in [("leadtime", "city"), ("unitprice", "store_zip")] {
            let parse =
                |text: String| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
            let (found, wanted) = (
                parse(only_file(&site, &format!("out/{name}"))),
                parse(fs::read_to_string(published(&format!("data/retail/expected-{name}.jsonl"))).unwrap()),
            );
            assert!(found.iter().map(|row| &row[key]).eq(wanted.iter().map(|row| &row[key])), "{name} is not in order");
            let is_near = |one: &Value, other: &Value| {
                one == other || one.as_f64().zip(other.as_f64()).is_some_and(|(one, other)| (one - other).abs() < 1e-6)
            };
            let is_like = |one: &Value, other: &Value| {
                let (one, other) = (one.as_object().unwrap(), other.as_object().unwrap());
                one.len() == other.len()
                    && one.iter().all(|(name, value)| other.get(name).is_some_and(|it| is_near(value, it)))
            };
            assert!(wanted.iter().all(|row| found.iter().any(|it| is_like(it, row))), "{found:?}");
        }
    }
}

#[test]
#[ignore = "it needs the exports"]
fn the_dimension_of_nations_gets_its_versions_in_snowflake() {
    let site = Site::on(Backend::Snowflake);
    let header = "nation_key,name,version,active_flag,start_timestamp,end_timestamp";
    let old = "2,Brasil,1,false,2020-01-01 00:00:00,2021-01-01 00:00:00 / 2,Brazil,2,true,2021-01-01 00:00:00, / 24,USA,1,true,2020-01-01 00:00:00,";
    site.load("nation_dimension", "append", &format!("{header} / {old}"));
    site.load(
        "nation_updates",
        "append",
        "nation_key,name,effective_date,comment / 24,United States,2026-05-01,a / 25,Iceland,2026-06-01,b",
    );
    assert_eq!(run(&site, "streamsets__Pipeline-Examples/scd-pipeline.json", &[]).counts(), (5, 3));
    assert_eq!(
        site.rows("nation_dimension"),
        [
            "2,Brasil,1,false,2020-01-01 00:00,2021-01-01 00:00",
            "2,Brazil,2,true,2021-01-01 00:00,",
            "24,USA,1,false,2020-01-01 00:00,2026-05-01 00:00",
            "24,United States,2,true,2026-05-01 00:00,",
            "25,Iceland,1,true,2026-06-01 00:00,",
        ]
    );
}

#[test]
#[ignore = "it needs the exports"]
fn the_first_pipeline_fills_its_four_tables_in_snowflake() {
    let site = Site::on(Backend::Snowflake);
    let orders = "o_orderkey,o_orderdate,o_clerk / 1,2026-01-15,Ann / 2,2026-02-03,Ann / 3,2026-02-03,Bo";
    let items = "l_orderkey,l_quantity,l_extendedprice,l_discount,l_tax / 1,2,100,0.1,0.05 / 1,1,50,0,0.1 / 2,4,200,0.5,0 / 3,1,10,0,0";
    for (table, csv) in [("orders", orders), ("lineitem", items)] {
        let place = json!({"database": "SNOWFLAKE_SAMPLE_DATA", "schema": "TPCH_SF1"});
        answer(&mut site.command("run", &loading(csv, json!({"table": table, "mode": "replace"})), place)).counts();
    }
    assert_eq!(run(&site, "streamsets__Pipeline-Examples/my-first-pipeline-final.json", &[]).counts(), (7, 12));
    assert_eq!(site.rows("order_summary"), ["1,150,-10,9.5,149.5,1", "2,200,-100,0,100,1", "3,10,0,0,10,1"]);
    let prices =
        site.query("SELECT orderkey, discounted_unit_price, discounted_unit_price_udf_java FROM order_line_items");
    assert_eq!(prices, ["1,45,45", "1,50,50", "2,25,25", "3,10,10"]);
    assert_eq!(
        site.query("SELECT orderkey, clerk, net_total_amount FROM order_amounts"),
        ["1,Ann,149.5", "2,Ann,100", "3,Bo,10"]
    );
    // The emulator's TO_CHAR leaves a date whole, so its columns are days where Snowflake's are months.
    assert_eq!(site.rows("pivot_sales_by_clerk"), ["Ann,149.5,100", "Bo,,10"]);
}
