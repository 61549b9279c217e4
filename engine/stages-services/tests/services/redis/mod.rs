//! Redis, and its connection.

mod destination;
mod lookup;

use millrace_stage::{Json, json};
use redis::FromRedisValue;

use crate::{PASSWORD, browse, certificate, contents, port, test_connection, unique, with};

fn url() -> String {
    format!("redis://127.0.0.1:{}", port("redis"))
}

fn ask_in<T: FromRedisValue>(database: u8, words: &[&str]) -> T {
    let mut connection = redis::Client::open(format!("{}/{database}", url())).unwrap().get_connection().unwrap();
    redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
}

fn ask<T: FromRedisValue>(words: &[&str]) -> T {
    ask_in(0, words)
}

/// The login of a new user, who may touch only these keys.
fn user_of(keys: &str) -> Json {
    let user = unique();
    ask::<()>(&["ACL", "SETUSER", &user, "on", &format!(">{PASSWORD}"), &format!("~{keys}"), "+@all"]);
    json!({"url": url(), "user": user, "password": PASSWORD})
}

#[test]
fn a_test_tells_what_answered_or_which_setting_is_at_fault() {
    let (login, secure) = (user_of("*"), format!("rediss://127.0.0.1:{}/2", port("redis_tls")));
    let in_url = url().replace("//", &format!("//{}:p%40ss%20word@", login["user"].as_str().unwrap()));
    for settings in
        [login.clone(), json!({"url": in_url}), json!({"url": secure, "ca_certificate": certificate("redis")})]
    {
        assert!(test_connection("redis", &settings).unwrap().starts_with("Redis "));
    }
    let gone = millrace_trials::Link::to(port("redis"));
    gone.cut();
    for (settings, field, part) in [
        (with(login, json!({"password": "wrong"})), "password", "refused the login"),
        (json!({"url": in_url.replace("word", "ward")}), "password", "refused the login"),
        (json!({"url": secure}), "url", "certificate"),
        (json!({"url": secure, "ca_certificate": "none"}), "ca_certificate", "PEM"),
        (json!({"url": format!("{}/99", url())}), "url", "DB index"),
        (json!({"url": format!("{}/first", url())}), "url", "Write it like"),
        (json!({"url": format!("redis://127.0.0.1:{}", gone.port())}), "url", "Cannot talk to Redis"),
    ] {
        let error = test_connection("redis", &settings).unwrap_err();
        assert!(error.field == field && error.message.contains(part) && !error.message.contains("ward"), "{error}");
    }
}

#[test]
fn a_databases_keys_are_listed() {
    ask_in::<()>(5, &["MSET", "b", "1", "a${x}", "2"]);
    let settings = json!({"url": format!("{}/5", url())});
    assert_eq!(contents("redis", &settings), ["a${x}", "b"]);
    assert_eq!(browse("redis", &settings, "a${x}"), [json!({"name": "a${x}"})]);
}
