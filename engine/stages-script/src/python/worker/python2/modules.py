"""Python 2's standard library: the modules that have moved, and those that now tell bytes from text."""

import builtins
import functools
import io
from importlib import import_module

from .runtime import Bytes, as_bytes, as_text


class Module:
    """A view of some of Python 3's modules, with names laid over them. The real ones are left as they are."""

    def __init__(self, *real, **own):
        vars(self).update(own, _real=[import_module(name) for name in real])

    def __getattr__(self, name):
        if name == "__all__":
            real = (it for module in self._real for it in getattr(module, "__all__", dir(module)))
            return [it for it in (*vars(self), *real) if not it.startswith("_")]
        return getattr(next((module for module in self._real if hasattr(module, name)), self._real[0]), name)

    def __setattr__(self, name, value):
        setattr(self._real[0], name, value)


def _on_bytes(function):
    return lambda *values, **named: as_text(function(*map(as_bytes, values), **named))


def _binary(module, names, **own):
    real = import_module(module)
    return Module(module, **{name: _on_bytes(getattr(real, name)) for name in names.split()}, **own)


class _Hash:
    def __init__(self, real):
        self._real = real
        self.update, self.digest = _on_bytes(real.update), _on_bytes(real.digest)

    def __getattr__(self, name):
        return getattr(self._real, name)

    def copy(self):
        return _Hash(self._real.copy())


def _new_hash(name, data=""):
    return _Hash(import_module("hashlib").new(name, as_bytes(data)))


def _hashlib():
    names = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"]
    return Module("hashlib", new=_new_hash, **{name: functools.partial(_new_hash, name) for name in names})


def _hmac():
    def new(key, msg="", digestmod="md5"):
        name = digestmod if isinstance(digestmod, str) else digestmod().name
        return _Hash(import_module("hmac").new(as_bytes(key), as_bytes(msg), name))

    return Module("hmac", new=new)


def _base64():
    names = "b64encode b64decode b32encode b32decode b16encode b16decode urlsafe_b64encode urlsafe_b64decode"
    real = import_module("base64")
    old = {"encodestring": _on_bytes(real.encodebytes), "decodestring": _on_bytes(real.decodebytes)}
    return _binary("base64", names + " standard_b64encode standard_b64decode", **old)


def _json():
    real = import_module("json")

    def loads(text, encoding=None, **options):
        return real.loads(as_bytes(text).decode(encoding or "utf-8") if isinstance(text, Bytes) else text, **options)

    return Module("json", loads=loads, load=lambda file, **options: loads(file.read(), **options))


class _Response:
    """Gives strings."""

    def __init__(self, real):
        self._real = real
        self.read, self.readline = _on_bytes(real.read), _on_bytes(real.readline)

    def __getattr__(self, name):
        return getattr(self._real, name)

    def __iter__(self):
        return iter(self.readline, "")

    def readlines(self):
        return list(self)

    def info(self):
        headers = self._real.headers
        headers.getheader = headers.get
        return headers


def _opening(open_url):
    def urlopen(url, data=None, *values, **named):
        if not isinstance(url, str) and isinstance(url.data, str):
            url.data = as_bytes(url.data)
        try:
            response = open_url(url, as_bytes(data), *values, **named)
            return response if isinstance(response, _Response) else _Response(response)
        except import_module("urllib.error").HTTPError as error:
            error.read = _on_bytes(error.read)
            raise

    return urlopen


def _urllib2():
    real = import_module("urllib.request")

    class Request(real.Request):
        def add_data(self, data):
            self.data = data

    def build_opener(*handlers):
        opener = real.build_opener(*handlers)
        opener.open = _opening(opener.open)
        return opener

    own = {"Request": Request, "urlopen": _opening(real.urlopen), "build_opener": build_opener}
    return Module("urllib.request", "urllib.error", "urllib.parse", **own)


def _urllib():
    real = import_module("urllib.parse")

    def quoting(quote):
        return lambda text, *values, **named: quote(as_bytes(text), *values, **named)

    quoted = {name: quoting(getattr(real, name)) for name in ["quote", "quote_plus"]}
    unquoted = {it: functools.partial(getattr(real, it), encoding="latin-1") for it in ["unquote", "unquote_plus"]}
    urlencode = functools.partial(real.urlencode, quote_via=lambda text, *_: quoted["quote_plus"](text))
    urlopen = _opening(import_module("urllib.request").urlopen)
    return Module("urllib.parse", "urllib.request", urlopen=urlopen, urlencode=urlencode, **quoted, **unquoted)


def _httplib():
    real = import_module("http.client")

    def giving_strings(connection):
        class Connection(connection):
            def getresponse(self):
                return _Response(super().getresponse())

        return Connection

    own = {name: giving_strings(getattr(real, name)) for name in ["HTTPConnection", "HTTPSConnection"]}
    return Module("http.client", **own)


def _itertools():
    real = import_module("itertools")
    renamed = {"ifilterfalse": real.filterfalse, "izip_longest": real.zip_longest}
    return Module("itertools", imap=map, izip=zip, ifilter=filter, **renamed)


def _math():
    real = import_module("math")
    return Module("math", floor=lambda number: float(real.floor(number)), ceil=lambda number: float(real.ceil(number)))


def _string():
    real = import_module("string")
    names = "lower upper strip lstrip rstrip split replace find zfill maketrans"
    methods = {name: getattr(str, name) for name in names.split()}
    letters = {name: getattr(real, "ascii_" + name) for name in ["letters", "lowercase", "uppercase"]}
    return Module("string", join=lambda words, gap=" ": gap.join(words), **methods, **letters)


def _moved(*real):
    return lambda: Module(*real)


MODULES = {
    "base64": _base64,
    "binascii": lambda: _binary("binascii", "hexlify unhexlify a2b_hex b2a_hex a2b_base64 b2a_base64 crc32"),
    "collections": _moved("collections", "collections.abc"),
    "commands": _moved("subprocess"),
    "ConfigParser": lambda: Module("configparser", SafeConfigParser=import_module("configparser").ConfigParser),
    "cPickle": _moved("pickle"),
    "cStringIO": lambda: Module("io", StringIO=lambda text="": io.StringIO(as_text(text))),
    "exceptions": _moved("builtins"),
    "hashlib": _hashlib,
    "hmac": _hmac,
    "HTMLParser": _moved("html.parser"),
    "httplib": _httplib,
    "itertools": _itertools,
    "json": _json,
    "math": _math,
    "md5": lambda: Module("hashlib", **dict.fromkeys(["new", "md5"], functools.partial(_new_hash, "md5"))),
    "Queue": _moved("queue"),
    "sets": lambda: Module("builtins", Set=set, ImmutableSet=frozenset),
    "string": _string,
    "StringIO": lambda: Module("io", StringIO=lambda text="": io.StringIO(as_text(text))),
    "sys": lambda: Module("sys", maxint=2**31 - 1, setdefaultencoding=lambda name: None, exc_clear=lambda: None),
    "thread": _moved("_thread"),
    "time": lambda: Module("time", clock=import_module("time").perf_counter),
    "urllib": _urllib,
    "urllib2": _urllib2,
    "urlparse": _moved("urllib.parse"),
    "zlib": lambda: _binary("zlib", "compress decompress crc32 adler32"),
}


@functools.lru_cache(maxsize=None)
def _view(name):
    return MODULES[name]()


def import_(name, globals=None, locals=None, fromlist=(), level=0):
    # Python's own C code imports through the caller's built-ins too, and passes a list where a statement never does.
    if name in MODULES and not level and not isinstance(fromlist, list):
        return _view(name)
    return builtins.__import__(name, globals, locals, fromlist, level)
