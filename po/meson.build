if find_program('msgfmt', required: false).found()
  import('i18n').gettext(package_name, preset: 'glib')
endif
