// Values, as the engine writes them and as a script sees them. These files keep to what Groovy 2.4 and later all have.

import groovy.transform.CompileStatic
import java.time.ZonedDateTime
import java.time.format.DateTimeFormatter

/** A map that can also be read by index, further down the pipeline. */
class ListMap extends LinkedHashMap {}

class TypedNull {
    String type

    String toString() { 'NULL_' + type }
}

/** A whole file. */
class FileRef {
    String path

    InputStream getInputStream() { new FileInputStream(path) }
}

@CompileStatic
class Wire {
    static final int MAX_DEPTH = 100

    static Object decode(Object wire) {
        if (!(wire instanceof List)) return wire
        List parts = (List) wire
        String tag = (String) parts.get(0)
        if (tag.equals('LIST')) {
            List items = new ArrayList(parts.size())
            for (int at = 1; at < parts.size(); at++) items.add(decode(parts.get(at)))
            return items
        }
        if (!tag.endsWith('MAP')) return decodeScalar(tag, (String) parts.get(1))
        Map map = tag.equals('MAP') ? new LinkedHashMap() : new ListMap()
        for (int at = 1; at < parts.size(); at += 2) map.put(parts.get(at), decode(parts.get(at + 1)))
        return map
    }

    private static Object decodeScalar(String tag, String text) {
        switch (tag) {
            case 'NULL': return null
            case 'LONG': return Long.valueOf(text)
            case 'DOUBLE': return Double.valueOf(text)
            case 'DECIMAL': return new BigDecimal(text)
            case 'FLOAT': return Float.valueOf(text)
            case 'SHORT': return Short.valueOf(text)
            case 'BYTE': return Byte.valueOf(text)
            case 'CHAR': return text.length() == 1 ? (Object) Character.valueOf(text.charAt(0)) : (Object) text
            case 'BYTE_ARRAY': return Base64.decoder.decode(text)
            case 'ZONED_DATETIME': return ZonedDateTime.parse(text)
            case 'FILE_REF': return new FileRef(path: text)
            default: return new Date(Long.parseLong(text))
        }
    }

    static Object encode(Object value, int depth) {
        if (value == null || value instanceof String || value instanceof Boolean) return value
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException('the record holds itself, or is nested more than ' + MAX_DEPTH + ' deep')
        }
        List wire = new ArrayList()
        if (value instanceof Map) {
            wire.add(value instanceof ListMap ? 'LIST_MAP' : 'MAP')
            for (Object item : ((Map) value).entrySet()) {
                wire.add(String.valueOf(((Map.Entry) item).getKey()))
                wire.add(encode(((Map.Entry) item).getValue(), depth + 1))
            }
        } else if (value instanceof Collection || value instanceof Object[]) {
            wire.add('LIST')
            Collection items = value instanceof Collection ? (Collection) value : Arrays.asList((Object[]) value)
            for (Object item : items) wire.add(encode(item, depth + 1))
        } else {
            return encodeScalar(value)
        }
        return wire
    }

    private static final Map<Class, String> PLAIN = [
        (Integer): 'INTEGER', (Long): 'LONG', (Double): 'DOUBLE', (BigDecimal): 'DECIMAL', (Float): 'FLOAT',
        (Short): 'SHORT', (Byte): 'BYTE', (Character): 'CHAR',
    ] as Map<Class, String>

    private static Object encodeScalar(Object value) {
        String tag = PLAIN.get(value.getClass())
        if (tag != null) return [tag, value.toString()]
        if (value instanceof Date) return ['DATETIME', Long.toString(((Date) value).getTime())]
        if (value instanceof TypedNull) return ['NULL', ((TypedNull) value).type]
        if (value instanceof byte[]) return ['BYTE_ARRAY', Base64.encoder.encodeToString((byte[]) value)]
        if (value instanceof FileRef) return ['FILE_REF', ((FileRef) value).path]
        if (value instanceof ZonedDateTime) {
            return ['ZONED_DATETIME', DateTimeFormatter.ISO_ZONED_DATE_TIME.format((ZonedDateTime) value)]
        }
        return value.toString()
    }

    /** Groovy's own writer escapes half a surrogate pair, which is no valid text. */
    static void writeJson(Object value, StringBuilder json) {
        if (value instanceof CharSequence) {
            writeText(value.toString(), json)
        } else if (value instanceof List) {
            String before = ''
            json.append('[')
            for (Object item : (List) value) {
                writeJson(item, json.append(before))
                before = ','
            }
            json.append(']')
        } else if (value instanceof Map) {
            String before = ''
            json.append('{')
            for (Object item : ((Map) value).entrySet()) {
                writeText(((Map.Entry) item).getKey().toString(), json.append(before))
                writeJson(((Map.Entry) item).getValue(), json.append(':'))
                before = ','
            }
            json.append('}')
        } else {
            json.append(String.valueOf((Object) value))
        }
    }

    private static void writeText(String text, StringBuilder json) {
        json.append('"')
        for (int at = 0; at < text.length(); at++) {
            int unit = (int) text.charAt(at)
            if (unit < 0x20 || unit == 0x22 || unit == 0x5c) json.append('\\').append(String.format('u%04x', unit))
            else json.append(text.charAt(at))
        }
        json.append('"')
    }
}

