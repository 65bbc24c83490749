def seeds():
    yield "ffffffff81000000 T _text\nffffffff81000000 t alias\nffffffffc0000000 W f\t[module]\n"
