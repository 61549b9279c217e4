//! Pasted CSV and JSON.

use reqwest::Method;
use serde_json::{Value, json};

use super::{new_template, regional};
use crate::harness::World;

#[tokio::test]
async fn rows_are_read_as_people_paste_them_or_refused_with_the_place() {
    let world = World::new().await;
    let template = new_template(&world.admin, &regional(), json!({"static_parameters": ["TIER"]})).await;
    let read =
        async |text: &[u8]| world.admin.send(Method::POST, &format!("/api/v1{template}/rows"), text.to_vec()).await;

    let both = json!([{"FOLDER": "/a", "REGION": "007"}, {"REGION": "x"}]);
    for (text, rows) in [
        ("FOLDER,REGION\n/a,007\n,x\n", both.clone()),
        ("\u{feff}\"FOLDER\";REGION\r\n/a;007\r\n\r\n;x", both.clone()),
        ("\nFOLDER\t REGION \n/a\t007\n\tx\n\n", both.clone()),
        ("FOLDER, REGION\n/a, 007\n, x\n", both.clone()),
        (" [{\"FOLDER\": \"/a\", \"REGION\": \"007\"}, {\"FOLDER\": null, \"REGION\": \"x\"}]", both),
        ("FOLDER,REGION\n\"a,\"\"b\"\"\",\"c\nd\"\n", json!([{"FOLDER": "a,\"b\"", "REGION": "c\nd"}])),
        ("REGION\na,b;c\n5\" disk\n", json!([{"REGION": "a,b;c"}, {"REGION": "5\" disk"}])),
        ("{\"REGION\": 7, \"FOLDER\": true}", json!([{"REGION": "7", "FOLDER": "true"}])),
    ] {
        assert_eq!(read(text.as_bytes()).await.ok::<Value>(), rows, "{text}");
    }

    let too_many = format!("REGION\n{}", "x\n".repeat(201));
    for (text, part) in [
        (&b" \n"[..], "nothing to read"),
        (b"REGION\n\xff", "not UTF-8"),
        (b"REGION", "1 to 200 rows"),
        (too_many.as_bytes(), "1 to 200 rows"),
        (b"REGION,TIER\na,b", "TIER is static"),
        (b"/a,s3cret\n/b,x", "The first line must name parameters"),
        (b"REGION,REGION\na,b", "REGION twice"),
        (b"FOLDER,REGION\na,b\ns3cret\n", "Row 2: It needs 2 values, and has 1."),
        (b"FOLDER,REGION\na,\"s3cret\nc,d\n", "Row 1: A quote is never closed."),
        (b"[{\"REGION\": \"s3cret\"", "not JSON"),
        (b"[{}, \"s3cret\"]", "Row 2: Write it as an object"),
        (b"[{\"REGION\": [\"s3cret\"]}]", "Row 1: The value of REGION must be text"),
        (b"[{}, {\"region\": \"s3cret\"}]", "Row 2: There is no parameter named `region`"),
    ] {
        let message = read(text).await.refused(400).message;
        assert!(message.contains(part) && !message.contains("s3cret"), "{part}: {message}");
    }
}
