use millrace_model::End;

use super::*;

fn on(kind: PlaceKind, servers: &str, path: &str) -> Place {
    Place::new(kind, "Product", servers.split_terminator(',').map(str::to_owned)).within(path)
}

fn table(path: &str) -> Place {
    on(PlaceKind::Table, "db:5432", path)
}

fn topic(servers: &str, name: &str) -> Place {
    on(PlaceKind::Topic, servers, name)
}

fn regex(text: &str) -> Place {
    topic("a:1", "").named(PlaceName::Regex(text.to_owned()))
}

/// Each system as the places of its owners among `ends`, and those of its readers.
fn met(ends: Vec<End>) -> Vec<(String, String)> {
    let ends: Vec<_> =
        (0..).zip(ends).map(|(at, end)| JobEnd::new(&format!("{at}"), String::new(), end, None)).collect();
    let jobs = |ends: &[&JobEnd]| ends.iter().map(|end| end.job.as_str()).collect::<String>();
    meetings(&ends).iter().map(|meeting| (jobs(&meeting.owners), jobs(&meeting.readers))).collect()
}

#[test]
fn a_reader_meets_a_writer_only_where_it_can_get_its_records() {
    let folder = Place::folder;
    for (written, read, meets) in [
        (folder("/data/out/"), folder("/data//x/../out"), true),
        (folder("/data/out/*-*-*/*"), folder("/data/out"), true),
        (folder("/data/out/*-*-*"), folder("/data/out/2026-05-04"), true),
        (folder("/data/out/*-*-*"), folder("/data/out/archive"), false),
        (folder("/data/out/eu/*"), folder("/data/out"), false),
        (folder("/data/out/eu/*"), folder("/data/out").deep(true), true),
        (folder("/data/out"), folder("/data/out/eu"), false),
        (folder("/data/outbox"), folder("/data/out").deep(true), false),
        (folder("data/out"), folder("/data/out"), false),
        (folder("/data/Out"), folder("/data/out"), false),
        (folder("*"), folder("out"), false),
        (on(PlaceKind::Bucket, "", "sales/day=*"), on(PlaceKind::Bucket, "*", "sales"), true),
        (on(PlaceKind::Bucket, "", "sales"), on(PlaceKind::Bucket, "minio:9000", "sales"), false),
        (topic("a:1,b:1", "orders"), topic("b:1,c:1", "orders"), true),
        (topic("a:1", "orders"), topic("a:2", "orders"), false),
        (topic("a:1", "orders-eu"), regex("orders-.*"), true),
        (topic("a:1", "orders-*"), regex(r"orders-\d+"), true),
        (topic("a:1", "old-orders-eu"), regex("orders-.*|x"), false),
        (topic("a:1", "orders"), regex("(?=o)orders"), false),
        (topic("a:1", "sensors/*/climate"), topic("a:1", "sensors/**"), true),
        (topic("a:1", "logs-*.*"), topic("a:1", "logs-2026*"), true),
        (topic("a:1", "logs-*"), topic("a:1", "metrics-*"), false),
        (topic("a:1", "aba"), topic("a:1", "ab*ba"), false),
        (topic("a:1", "a-b-c"), topic("a:1", "a*-*-*c"), true),
        (table("shop/public/ORDERS"), table("shop/*/order*"), true),
        (table("shop/public/orders"), table("shop/audit/orders"), false),
        (table("shop/public/orders_OLD"), table("shop/public/*").without(".*_old", 0), false),
        (table("shop/audit/orders"), table("shop/*/*").without("audit", 1), false),
        (table("shop/public/*"), table("shop/public/*").without(".*_old", 0), true),
        (table("orders"), topic("db:5432", "orders"), false),
    ] {
        let case = format!("{written:?} and {read:?}");
        assert_eq!(met(vec![written.written(), read.read()]).len() == 1, meets, "{case}");
    }
}

#[test]
fn a_reader_of_many_tables_does_not_make_them_one() {
    let written = ["a", "b", "A"].map(|name| table(name).written());
    let read = ["*", "a", "c", "c"].map(|name| table(name).read());
    let expected = [("02", "34"), ("1", "3"), ("56", "")].map(|(owners, readers)| (owners.into(), readers.into()));
    assert_eq!(met(written.into_iter().chain(read).collect()), expected);
}

#[test]
fn a_connection_s_name_stands_for_all_that_its_address_says() {
    let orders = table("shop").addressed().within("public/orders");
    let words = |place: &Place, connection| <[String; 2]>::from(words_for(place, connection));
    assert_eq!(words(&orders, None), ["public.orders", "Product · db:5432 · shop"]);
    assert_eq!(words(&orders, Some("Shop")), ["public.orders", "Product · Shop"]);
    assert_eq!(words(&on(PlaceKind::Endpoint, "api:443", "v1").addressed(), Some("API")), ["API", "Product · API"]);
    assert_eq!(words(&Place::folder("/out/*-*/*"), None), ["/out", "Folder"]);
}
