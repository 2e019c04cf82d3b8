if find_program('msgfmt', required: false).found()
  import('i18n').gettext(
    package_name,
    preset: 'glib',
    # Without line numbers, the files change only when a message does.
    args: ['--add-location=file', '--add-comments=Translators:', '--copyright-holder=The GTensor authors'],
  )
endif
