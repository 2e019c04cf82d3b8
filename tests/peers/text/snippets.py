"""Small templates that cover the language, and the variables that they use."""

VARIABLES = {
    "s": " Héllo,  wörld\t🙂\n",
    "odd": "a\"b'c\\ \x01\x7f\x85\xa0\xad\b\f\u2028\ue000\U000e0001\r\nz",
    "n": [3, 1, 2],
    "words": ["b", "A", "a", "C"],
    "d": {"b": 1, "A": [True, None, 2.5], "items": "x", "e": {}, "f": []},
    "people": [
        {"name": "Ann", "age": 30, "pet": {"kind": "cat"}},
        {"name": "bob", "age": 20, "pet": {"kind": "dog"}},
        {"name": "Cy", "age": 30, "pet": {}},
    ],
}

# A value of each type, for every filter, test and operator.
VALUES = [
    *("missing", "none", "true", "false", "0", "7", "-3", "2.5", "-0.5", "''", "'a'", "s"),
    *("[]", "n", "words", "(1, 2)", "{}", "d"),
]
FILTERS = [
    *("abs", "capitalize", "count", "default('x')", "d('x', true)", "default", "dictsort", "e"),
    *("first", "float", "float(1)", "indent", "int", "int(9)", "items|list", "join", "join('-')"),
    *("last", "length", "list", "lower", "map('string')|list", "max", "min", "reject|list"),
    *("replace('l', 1)", "reverse|list", "safe", "select|list", "sort", "string", "sum", "title"),
    *("tojson", "tojson(indent=2)", "trim", "unique|list", "upper"),
]
TESTS = [
    *("boolean", "callable", "defined", "divisibleby 7", "eq 7", "even", "false", "float"),
    *("ge 0", "gt(0)", "in [0, 'a']", "integer", "iterable", "le 0", "lt 0", "mapping", "ne 7"),
    *("none", "not none", "number", "odd", "sameas false", "sameas none", "sequence", "string"),
    *("true", "undefined"),
]
OPERATORS = ["+", "-", "*", "/", "//", "~", "==", "!=", "<", "<=", ">", ">=", "and", "or"]

EXPRESSIONS = r"""
1 + 2 * 3 - 4 / 8, 2 ** 3 ** 2, -2 ** 2, 2 ** -1, - - 1, +1.5, -0.0, 1 ~ 2 * 3, -n[0]|abs
7 % 3, -7 % 3, 7 % -3, 7.5 % -2, -7.5 // 2, 6.0 % 3, 2.0 ** 0.5, 3 ** 39
1 % 0
1 < 2 < 3, 3 > 2 > 2, 1 == 1 != 2, not 1 == 2, not not 3, 0 or '' or 4, 1 and 2 and 0 or 5
1 if 0, 1 if 0 else 2 if 0 else 3, 1 if 1 if 0 else 4
1e3, 1.5e-7, 1e16, 1e15, 123456789.125, 0.1 + 0.2, 0.0001, 0.00001, 1e22, 5e-324, 100.0, 1E+2
['nan', 'inf', '-inf']|map('float')|list, ['nan', 'inf', '-inf']|map('float')|list|tojson
[' 12 ', '1.9', '-4', '+5', 'x', '0x1f', '1e2', '1 2', 'nan']|map('int')|list
'a' "b" 'c\'\"\\', '\t\x41\u00e9\U0001F642\101\q\a', "it's", '}}', '%}', {'a': {'b': 1}}
(), (1,), (1, 2,), [1, [2, (3,)],], {1: 2, 'a': none, 1: 3,}, [missing], [n[0], n[1]]
[odd], odd|tojson, odd|tojson(ensure_ascii=true), s|tojson(true)
d|tojson(sort_keys=true, separators=(',', ':')), d|tojson(indent='\t'), d|tojson(indent=0)
{1: 2, none: 3, false: 4, 2.5: (1, 2)}|tojson
'l' in s, 'x' not in s, '' in s, 1 in n, 1.0 in n, 'b' in d, 1 in d, 1 in missing, missing in n
1 in s
1 in none
s[1], s[-2], s[99], s[-99], n[-1], n[3], n[true], n['a'], n.0, [n].0.1, d.b, d['A'][2], none.a
d.items is string, d['items'], {}['items'] is defined, s.strip is defined, s.nothing is defined
missing.a
missing[0]
d.nothing.a
d.A[1][1:]
n[::0]
range(3)|list, range(1, 9, 3)|list, range(5, 0, -2)|list, range(0)|list, range(9)[2:4]|list
range(9)[::-2]|list, range(4)[-1], 2 in range(3), range(3, 1)|length
range(100001)|length
s.strip(), s.lstrip(), s.rstrip(), s.strip(' H🙂\n'), s|trim('\n '), odd[7:10].strip()
s.split(), s.split(None, 1), s.rsplit(None, 1), s.split('l'), s.split('l', 1), s.rsplit('l', 2)
s.split(sep='ll', maxsplit=0), ''.split(), ''.split(','), 'aaa'.rsplit('aa'), odd.splitlines()
s.split('')
s.startswith(' H'), s.startswith(('x', ' ')), s.endswith('x'), s.endswith(''), ''.endswith('a')
s.removeprefix(' Hé'), s.removesuffix('🙂\n'), s.removesuffix('x')
s.find('l'), s.rfind('l'), s.find('x'), s.rfind(''), s.count('l'), s.count(''), 'aaa'.count('aa')
s.replace('l', 'LL'), s.replace('l', '', 2), 'éa'.replace('', '-'), 'ab'.replace('', '-', 1)
'-'.join(words), ''.join([]), ', '.join(d), '-'.join(s)
'-'.join(n)
'<{}|{}>'.format(1, s), '{1}{0}{{é}}'.format('a', 'b'), '{x}'.format(x=n)
"they're a-b (c) ǆx".title(), "they're a-b (c)"|title, 'Straße ﬁn'.upper(), 'ΟΔΟΣ ΣΑ İ'.lower()
'a\n\nb\n'|indent(2, true), 'a\n\nb'|indent('> ', blank=true), 'a\r\nb'|indent(first=true)
('<'|safe + '<&>"' + "'") ~ '', ('<' + '>'|safe) ~ '<', '<'|safe|e ~ ''
d.get('b'), d.get('z'), d.get('z', 5), d.keys()|list, d.values()|list, d.items()|list
dict(a=1, b=n), dict(d, b=2), namespace(d, z=1).b, namespace().a
dict(d, z=1, **{'b': 2, s: 3}), n|join(**{'d': '-'})
dict(**{1: 2})
d|dictsort(true), d|dictsort(reverse=true), {'a': 2, 'b': 1}|dictsort(by='value')
words|sort(true), words|sort(case_sensitive=true), words|unique(true)|list, words|max(true)
people|sort(attribute='age', reverse=true)|join(',', attribute='name'), people|sum('age', 1)
people|min(attribute='age'), people|unique(attribute='age')|list, people|sort(attribute='no')
people|map(attribute='pet.kind')|list, people|map(attribute='pet.kind', default='?')|list
words|map('replace', 'a', 'z')|list, [n, words]|map(attribute='1')|list, s|reverse
people|selectattr('age', 'equalto', 30)|list, people|rejectattr('pet')|list
people|selectattr('pet.kind', 'defined')|first, n|select('>', 1)|list, n|reject('odd')|list
'yes' if []|select else 'no'
n|select|length
n.append(1)
s|trim(1, 2)
s|replace('a')
strftime_now('%Y')|length, strftime_now('%B')[:3] == strftime_now('%b'), strftime_now('é%%')
raise_exception('no')
1 +
(1
""".strip().splitlines()

STATEMENTS = [
    "{% if 0 %}a{% elif 0 %}b{% elif 1 %}c{% else %}d{% endif %}{% if 0 %}{% else %}e{% endif %}",
    "{% for x in n %}{{ loop.index, loop.index0, loop.revindex, loop.revindex0, loop.first,"
    " loop.last, loop.length, loop.previtem, loop.nextitem, loop.cycle(1, 2) }}{% endfor %}",
    "{% for x in n if x > 1 %}{{ x, loop.index, loop.last }}{% else %}none{% endfor %}",
    "{% for x in missing %}a{% else %}b{% endfor %}{% for c in s %}[{{ c }}]{% endfor %}",
    "{% for k, v in d.items() %}{{ k, v }}{% endfor %}{% for k in d %}{{ k }}{% endfor %}",
    "{% for a, (b, c) in [(1, 'xy')] %}{{ a, b, c }}{% endfor %}{% for x in 1, 2 %}.{% endfor %}",
    "{% for a, b in [n] %}{% endfor %}",
    "{% for x in none %}{% endfor %}",
    "{% for x in n %}{% set outer = loop %}{% for y in n %}{% if y == 1 %}{% continue %}"
    "{% elif x == 2 %}{% break %}{% endif %}{{ outer.index, loop.index }}{% endfor %}{% endfor %}",
    "{% for x in n %}{% break %}{% else %}else{% endfor %}",
    "{% set x = 1 %}{% for y in n %}{{ x }}{% set x = y %}{{ x }}{% endfor %}{{ x }}{{ y }}",
    "{% if 1 %}{% set s = s ~ '!' %}{% endif %}{{ s }}{% set a, b = 1, 2 %}{{ b, a }}",
    "{% set ns = namespace(t='', l=[]) %}{% for x in words %}{% set ns.t = x ~ ns.t ~ x %}"
    "{% set ns.l = [x] + ns.l + [1] %}{% set ns.new = x %}{% endfor %}{{ ns.t, ns.l, ns.new }}",
    "{% set a = s + '1' %}{% set b = a + '2' %}{% set c = a + '3' %}{{ '4' + a, '5' + a, b, c }}",
    "{% set a = n + [0] %}{% set b = a + [4] %}{{ a + [5], [6] + a, [7] + a, a[:2] + [8], a, b }}",
    "{% set d.b = 1 %}",
    "{% set t %} a{% set y = 1 %}{{ y }} {% endset %}[{{ t }}{{ y }}]",
    "{% set t | trim | upper %} a {% endset %}{{ t }}{% filter upper %}{{ s }}{% endfilter %}",
    "{% set g = n|select %}{{ g|first }}{{ g|list }}{{ g|list }}",
    "{% macro m(a, b=a + 1, c='c') %}{{ a, b, c }}{% endmacro %}"
    "{{ m(1) }}{{ m(1, c=3) }}{{ m(b=1)|length }}{{ m(1, 2, 3) ~ m is callable }}",
    "{% macro f(k) %}{{ k }}{{ f(k - 1) if k }}{% endmacro %}{{ f(40) }}",
    "{% macro m() %}{{ x }}{{ y }}{% set y = 3 %}{% endmacro %}{% set y = 2 %}"
    "{% for x in n %}{{ m() }}{% macro i() %}{{ x }}{% endmacro %}{{ i() }}{% endfor %}{{ y }}",
    "{% macro m(a) %}{% endmacro %}{{ m(1, 2) }}",
    "{% macro m(a) %}{% endmacro %}{{ m(1, a=2) }}",
    "{% generation %}{% set x = 1 %}a{{ x }}{% endgeneration %}{{ x }}",
    "{% if 0 %}{{ 1|nothing }}{% endif %}a",
    "a\r\nb\rc{{ 'd\r\ne\\\nf' }}\n\n",
    "{ a } {# {{ #} }} %} #} {",
    "{% break %}",
    "{% if 1 %}",
    "{% endif %}",
    "{% for x in n %}{% endif %}",
    "{{ 'a }}",
    "{{ }}",
    "",
]
