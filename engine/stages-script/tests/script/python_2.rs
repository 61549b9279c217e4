//! Scripts that were written for Jython.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use millrace_record::{Record, Value};
use millrace_stage::json;

use crate::{assert_has, bench, evaluate, evaluating, failure_of, issue_of};

#[test]
fn the_common_spellings_keep_their_meanings() {
    let script = concat!(include_str!("python_2.py"), "output.write(records[0])");
    assert_eq!(evaluate("python", json!({"script": script, "python_2": true}), json!(1)), 1);
}

#[test]
fn what_a_script_takes_from_the_future_holds() {
    let script = "from __future__ import division, print_function
show = print
print(1, end='')
records[0].value = 7 / 2
output.write(records[0])";
    assert_eq!(evaluate("python", json!({"script": script, "python_2": true}), json!(1)), 3.5);
}

#[test]
fn errors_show_the_lines_as_they_were_written() {
    let before = "print 'a', \\\n  'b'\ntry: pass\nexcept Exception, e:\n  print e\ntext = '''\n'''\n";
    let (_, message) = failure_of("python", json!({"script": format!("{before}print 1 / 0"), "python_2": true}));
    assert_eq!(message, "The script failed at line 8 with ZeroDivisionError.");
    let issue =
        issue_of(&bench(), &evaluating("python", json!({"script": format!("{before}a = = 1"), "python_2": true})));
    assert_has(&issue.message, "at line 8");
}

#[test]
fn longs_stay_long_and_dates_are_javas() {
    let bench = bench();
    bench.feed.add([Record::new(vec![Value::Long(7), Value::DateTime(1_000)])]);
    let script = "
number, date = records[0].value
records[0].value = {'all': [number / 2 + 1, int(number), 1L, date.getTime(), str(date)]}
output.write(records[0])";
    bench.run(&evaluating("python", json!({"script": script, "python_2": true})));
    let all = vec![
        Value::Long(4),
        Value::Integer(7),
        Value::Long(1),
        Value::Long(1_000),
        "Thu Jan 01 00:00:01 UTC 1970".into(),
    ];
    assert_eq!(bench.sink.records()[0].value.as_map().unwrap().get("all"), Some(&all.into()));
}

#[test]
fn urllib2_and_httplib_send_and_get_strings() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (status, stream) in ["200 OK", "200 OK", "404 Not Found"].into_iter().zip(listener.incoming()) {
            let (mut reader, mut body) = (BufReader::new(stream.unwrap()), [0; 4]);
            reader.by_ref().lines().find(|line| line.as_ref().unwrap().is_empty());
            reader.read_exact(&mut body).unwrap();
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: 4\r\nX-Echo: yes\r\n\r\n");
            reader.get_mut().write_all(&[head.as_bytes(), &body].concat()).unwrap();
        }
    });
    let script = r#"
import httplib, json, urllib2
response = urllib2.urlopen(urllib2.Request(records[0].value, u'"é"'.encode('utf-8')))
got = [response.getcode(), response.info().getheader('X-Echo'), json.loads(response.read())]
connection = httplib.HTTPConnection(records[0].value.split('/')[2])
connection.request('POST', '/', 'more')
got.append('and ' + connection.getresponse().read())
try:
    urllib2.build_opener().open(records[0].value, 'gone')
except urllib2.HTTPError, e:
    records[0].value = got + [e.code, 'it is ' + e.read()]
output.write(records[0])"#;
    let got = evaluate("python", json!({"script": script, "python_2": true}), json!(url));
    assert_eq!(got, json!([200, "yes", "é", "and more", 404, "it is gone"]));
}
