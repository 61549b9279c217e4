# -*- coding: utf-8 -*-
# Python 2.7 itself gets through this file, and so must a stage that is set to Python 2.
import base64, cStringIO, datetime, hashlib, hmac, json, math, os, string, sys, tempfile, urllib, urlparse
import binascii, commands, ConfigParser, cPickle, md5, Queue, sets, zlib
from collections import Mapping, OrderedDict
from itertools import *
from StringIO import StringIO

# print
out = StringIO()
print >>out, "a", 1  # a comment; print "no"
print >>out, "b",
print >>out, ("c"
              "d")
print >>out
if out: print >>out, "%s;" % "e"; print "f", \
    "g"
print
print("h")
print ("i") + "j", {1: 2}[1]
assert out.getvalue() == "a 1\nb cd\n\ne;\n", out.getvalue()
assert """
print "in a string" <> 010
""".count("010") == 1

# Numbers
assert [7 / 2, -7 / 2, 7.0 / 2, 7L / 2, 010, 0xFFL, 00, 1e2, 010.5] == [3, -4, 3.5, 3, 8, 255, 0, 100, 10.5]
halves = {"n": 9}
halves["n"] /= 2
assert halves["n"] == 4 and 1 <> 2 and `1 + 1` == "2"
assert isinstance(2L * 3, long) and isinstance(long("4"), (int, long)) and not isinstance(4, long)
assert [round(2.5), round(-0.5), round(2.675, 2), str(round(1)), str(math.floor(1.5))] == [3, -1, 2.67, "1.0", "1.0"]
assert [str(0.1 + 0.2), str(1e20), str(-3.0)] == ["0.3", "1e+20", "-3.0"] and sys.maxint > 1
assert None < 0 < 1 and 5 < "a" and not None > 0 and max([None, 1]) == 1 and cmp(1, 2) == -1

# Exceptions
try:
    raise ValueError, "bad %d" % 1
except (KeyError, ValueError), e:
    pass
assert e.message == "bad 1"
try: {}["k"]
except StandardError,e: assert e.message == "k"

# Maps and lists
d = OrderedDict([("a", 2), ("b", 1)])
assert d.has_key("a") and isinstance(d, Mapping) and d.keys()[0] == "a" and d.values() + [0] == [2, 1, 0]
assert list(d.iteritems()) == d.items() == zip(d.iterkeys(), d.itervalues()) == list(izip("ab", [2, 1]))
assert sorted(d.items(), key=lambda (k, v): v)[0][0] == "b" and (lambda (x): x)(1) == 1
for key in d.keys():
    del d[key]
numbers = range(3) + map(abs, [-5]) + filter(None, [0, 4]) + list(xrange(1))
numbers.sort(lambda a, b: b - a)
assert numbers == [5, 4, 2, 1, 0, 0] and reduce(max, numbers) == 5 and iter(numbers).next() == 5
assert sorted([(1, "a"), (1, None), None]) == [None, (1, None), (1, "a")] and filter(str.isdigit, "a1b2") == "12"


class Countdown:
    left = 2

    def __iter__(self):
        return self

    def next(self):
	self.left -= 1
        if self.left < 0: raise StopIteration
	return self.left


assert list(Countdown()) == [1, 0]
async = 1
exec "async_too = 2" in globals()
assert async + async_too == 3

# Strings
assert isinstance(u"é", basestring) and isinstance(u"é", unicode) and isinstance("a", str) and unichr(233) == u"\u00e9"
assert u"é".encode("utf-8") + "!" == "\xc3\xa9!" and unicode("\xc3\xa9", "utf-8") == "\xc3\xa9".decode("utf-8") == u"é"
assert len("C:\users\N") == 10 and ur"\d" == "\d" and b"a" == "a" and "hi".encode("hex") == "6869"
assert type(u"a".encode("utf-8")) is str and type({}) is dict and type("T", (), {}).__name__ == "T"
assert string.join(["a", "b"], string.letters[0]) == "aab" and cStringIO.StringIO("x").read() == "x"

# The library
assert hashlib.md5("abc").hexdigest() == "900150983cd24fb0d6963f7d28e17f72"
assert "Basic " + base64.b64encode("a:b") == "Basic YTpi" and base64.b64decode("YTpi").split(":") == ["a", "b"]
assert base64.b64encode(hmac.new("k", "m", hashlib.sha1).digest())[:8] == "dytxyKKZ"
assert urllib.quote(u"é /".encode("utf-8")) == "%C3%A9%20/" and urllib.urlencode({"a b": 1}) == "a+b=1"
assert urlparse.urlparse("http://example.com/a").path == "/a"
assert json.loads(u'"é"'.encode("utf-8")) == u"é" and json.dumps({"a": 1L}) == '{"a": 1}'
assert zlib.decompress(zlib.compress("a")) + binascii.hexlify(md5.new("abc").digest())[:2] == "a90"
assert cPickle.loads(cPickle.dumps(sets.Set([1]))) and Queue.Queue().empty() and commands.getoutput("echo a") == "a"
assert ConfigParser.SafeConfigParser({"a": "b"}).get("DEFAULT", "a") == "b"
assert datetime.datetime.strptime("2020", "%Y").strftime("%y") == "20"
with tempfile.NamedTemporaryFile() as scratch:
    with open(scratch.name, "wb") as f:
        f.write(u'"é"\r\n'.encode("utf-8"))
    assert json.load(open(scratch.name, "rb")) == u"é" and list(file(scratch.name)) == ['"\xc3\xa9"\r\n']
reload(sys)
sys.setdefaultencoding("utf-8")
